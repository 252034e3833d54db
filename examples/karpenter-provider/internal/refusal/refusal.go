// Package refusal remembers why IBM refused launches, and closes no more than the cause warrants.
package refusal

import (
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/placement"
)

const (
	firstPause   = 30 * time.Second
	longestPause = 10 * time.Minute
	// mostProfiles is how many profiles may be refused in a row before the class is taken to be the cause.
	mostProfiles = 3
)

// Failure is a launch that IBM refused, at once or after accepting it.
type Failure struct {
	Cause ibmcloud.Cause
	// Message is IBM's.
	Message  string
	Offering instancetype.Offering
	Subnet   string
}

// Log is what has been refused lately. A restart forgets it, which costs each class one more refused call.
// It is safe for concurrent use.
type Log struct {
	Account *cloud.Account
	Placer  *placement.Placer
	Wakeups *nodeclass.Wakeups
	Clock   clock.PassiveClock

	mu      sync.Mutex
	classes map[string]*history
}

// history is about one generation of a class, so that a corrected class is tried at once.
type history struct {
	uid        types.UID
	generation int64
	closed     *instancetype.Shortages
	// refusedProfiles are those since the last accepted launch.
	refusedProfiles map[string]bool

	pause       time.Duration
	pausedUntil time.Time
	message     string
}

// historyOf is called with the lock held.
func (l *Log) historyOf(class *nodeclass.Resolved) *history {
	known := l.classes[class.Name]
	if known != nil && known.uid == class.UID && known.generation == class.Generation {
		return known
	}
	fresh := &history{
		uid:             class.UID,
		generation:      class.Generation,
		closed:          &instancetype.Shortages{Now: l.Clock.Now},
		refusedProfiles: map[string]bool{},
	}
	if l.classes == nil {
		l.classes = map[string]*history{}
	}
	// A launch that was in flight during an edit must not displace the new generation's history.
	if known == nil || known.uid != class.UID || known.generation < class.Generation {
		l.classes[class.Name] = fresh
	}
	return fresh
}

// Closed returns the offerings that are closed for this class alone.
func (l *Log) Closed(class *nodeclass.Resolved) *instancetype.Shortages {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.historyOf(class).closed
}

// Accepted notes that IBM took a launch of the class.
func (l *Log) Accepted(class *nodeclass.Resolved) {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.historyOf(class).refusedProfiles)
}

// Record closes what the failure shows to be unusable.
func (l *Log) Record(class *nodeclass.Resolved, failure Failure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	past := l.historyOf(class)
	switch failure.Cause {
	case ibmcloud.CauseSubnetFull:
		l.Placer.MarkFull(failure.Subnet)
	case ibmcloud.CauseCapacity:
		if class.Instance.PlacementTarget != "" {
			// It may be the class's own host or group that has no room.
			past.closed.Mark(failure.Offering)
			return
		}
		l.Account.Region(class.Spec.Region).Shortages.Mark(failure.Offering)
		l.Placer.RecordFailure(failure.Offering.Zone)
	case ibmcloud.CauseQuota:
		// IBM does not say which quota it is, and one on storage may not touch another class.
		for _, larger := range atLeastAsLarge(class.Types, failure.Offering.Type) {
			past.closeEverywhere(class, larger, failure.Offering.CapacityType)
		}
	case ibmcloud.CauseProfile:
		past.refusedProfiles[failure.Offering.Type] = true
		past.closeEverywhere(class, failure.Offering.Type, failure.Offering.CapacityType)
		if len(past.refusedProfiles) >= mostProfiles {
			// The retry starts again from the cheapest profile.
			past.closed = &instancetype.Shortages{Now: l.Clock.Now}
			clear(past.refusedProfiles)
			l.pause(class, past, failure.Message)
		}
	case ibmcloud.CauseRequest:
		l.pause(class, past, failure.Message)
	case ibmcloud.CauseUnknown:
		past.closed.Mark(failure.Offering)
	}
}

func (h *history) closeEverywhere(class *nodeclass.Resolved, profile string, capacityType instancetype.CapacityType) {
	for _, zone := range class.Zones {
		h.closed.Mark(instancetype.Offering{Type: profile, Zone: zone, CapacityType: capacityType})
	}
}

func atLeastAsLarge(all []instancetype.Type, profile string) []string {
	var names []string
	for _, refused := range all {
		if refused.Name != profile {
			continue
		}
		for _, t := range all {
			if t.CPU >= refused.CPU && t.MemoryGiB >= refused.MemoryGiB && t.GPUs >= refused.GPUs {
				names = append(names, t.Name)
			}
		}
	}
	return names
}

// pause stops the class's launches, for twice as long as last time if that was recent.
func (l *Log) pause(class *nodeclass.Resolved, past *history, message string) {
	now := l.Clock.Now()
	if now.Before(past.pausedUntil) {
		return // The launches of one burst count once.
	}
	if now.Sub(past.pausedUntil) > longestPause {
		past.pause = 0
	}
	past.pause = min(max(2*past.pause, firstPause), longestPause)
	past.pausedUntil = now.Add(past.pause)
	past.message = message
	l.Wakeups.Wake(class.Name)
}

// Report has an error while the class's launches are paused.
func (l *Log) Report(class *v1alpha1.IBMNodeClass) joinery.Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	past := l.classes[class.Name]
	if past == nil || past.uid != class.UID || past.generation != class.Generation || !l.Clock.Now().Before(past.pausedUntil) {
		return nil
	}
	var report joinery.Report
	fix := fmt.Sprintf("correct the class or the key's rights; the next try is after %s, or when the class is edited",
		past.pausedUntil.UTC().Format(time.RFC3339))
	report.AddError("nodeclass.launch-refused", "", "IBM refused a launch: "+past.message, fix)
	return report
}
