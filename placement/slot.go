package placement

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/joinery/joinery"
)

// Slot is a place held for a launch in flight, until Commit, Release or Options.SlotTTL. It is safe for concurrent use.
type Slot struct {
	Zone   string
	Subnet joinery.Subnet

	placer *Placer
	member *member
	// These are for Reason, which words them only when asked.
	why   string
	zones []*zone
	asked Request
}

// Commit turns the slot into a node, once the cloud has accepted the launch.
// It counts even after the slot has expired, since the machine exists all the same.
func (s *Slot) Commit() {
	now := s.placer.lock()
	defer s.placer.mu.Unlock()
	s.placer.commit(s.member, now)
}

// Release gives the slot back. It does nothing after Commit, so it can be deferred.
func (s *Slot) Release() {
	if s == nil {
		return // The reservation failed.
	}
	s.placer.lock()
	defer s.placer.mu.Unlock()
	if s.member.holds != nil {
		s.placer.drop(s.member.ID)
	}
	s.member.lapsedIn = nil
}

// Reason says why the zone was chosen, and how every zone stood at the time.
func (s *Slot) Reason() string {
	standings := make([]string, len(s.zones))
	for i, z := range s.zones {
		standings[i] = z.name + " " + z.describe(&s.asked)
	}
	return fmt.Sprintf("%s: %s %s; %s", cmp.Or(s.asked.Strategy, Balanced), s.Zone, s.why, strings.Join(standings, ", "))
}
