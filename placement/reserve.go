package placement

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// ErrNoRoom means that no allowed subnet has a free address.
var ErrNoRoom = errors.New("no subnet has room")

// Request asks for a place for one node.
type Request struct {
	// ID is the new node's, as in Node. It is required, and replaces an earlier slot or node with the same ID.
	ID    string
	Group string
	// Zones allows only these zones. Empty allows all.
	Zones []string
	// Subnets allows only the subnets with these IDs. Empty allows all.
	Subnets []string
}

// Slot is a place held for a launch in flight. It is safe for concurrent use.
type Slot struct {
	Zone   string
	Subnet joinery.Subnet

	placer *Placer
	member *member
}

// Reserve holds a place in the allowed zone where the group has the fewest nodes,
// in the subnet there with the most free addresses. Its error wraps ErrNoRoom if there is none.
func (p *Placer) Reserve(request Request) (*Slot, error) {
	if request.ID == "" {
		return nil, errors.New("placement: the request has no ID")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(request.ID)

	open := p.openSubnets(request)
	if len(open) == 0 {
		return nil, p.refusal(request)
	}
	best := slices.MinFunc(open, func(a, b *subnet) int {
		return cmp.Or(
			cmp.Compare(p.counts[groupZone{request.Group, a.Zone}], p.counts[groupZone{request.Group, b.Zone}]),
			cmp.Compare(a.Zone, b.Zone), cmp.Compare(b.free(), a.free()), cmp.Compare(a.ID, b.ID))
	})
	m := &member{Node{request.ID, request.Group, best.Zone}, best}
	p.put(m)
	return &Slot{Zone: best.Zone, Subnet: best.Subnet, placer: p, member: m}, nil
}

// OpenZones returns, sorted, the zones in which Reserve could serve the request now.
func (p *Placer) OpenZones(request Request) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var zones []string
	for _, s := range p.openSubnets(request) {
		zones = append(zones, s.Zone)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// Commit turns the slot into a node, once the cloud has accepted the launch.
func (s *Slot) Commit() {
	s.placer.mu.Lock()
	defer s.placer.mu.Unlock()
	s.placer.commit(s.member)
}

// Release gives the slot back. It does nothing after Commit, so it can be deferred.
func (s *Slot) Release() {
	s.placer.mu.Lock()
	defer s.placer.mu.Unlock()
	if s.member.holds != nil {
		s.placer.drop(s.member.ID)
	}
}

func (p *Placer) openSubnets(request Request) []*subnet {
	var open []*subnet
	for _, s := range p.subnets {
		if request.allows(s) && s.free() > 0 {
			open = append(open, s)
		}
	}
	return open
}

func (r Request) allows(s *subnet) bool {
	return (len(r.Zones) == 0 || slices.Contains(r.Zones, s.Zone)) && (len(r.Subnets) == 0 || slices.Contains(r.Subnets, s.ID))
}

func (p *Placer) refusal(request Request) error {
	why := map[string]string{}
	for _, zone := range request.Zones {
		why[zone] = zone + " has no allowed subnet"
	}
	for _, s := range p.subnets {
		if request.allows(s) {
			why[s.Zone] = s.Zone + " has no free address"
		}
	}
	return fmt.Errorf("%w: %s", ErrNoRoom, cmp.Or(strings.Join(slices.Sorted(maps.Values(why)), ", "), "no allowed subnet is known"))
}
