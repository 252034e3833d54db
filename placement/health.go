package placement

import (
	"slices"
	"time"
)

// health is a zone's record of launches, shared by all groups.
type health struct {
	// failures has the times of recent ones, oldest first.
	failures []time.Time
	// streak is how many came since the last success.
	streak int
	// retryAt is when a zone that keeps failing gets its next launch.
	retryAt time.Time
}

// RecordFailure notes that a launch failed for a reason that lies with the zone, such as a lack of capacity.
// A zone that keeps failing is avoided: it is used only for a request that no other zone can serve.
func (p *Placer) RecordFailure(zone string) {
	now := p.lock()
	defer p.mu.Unlock()
	h := p.health[zone]
	if h == nil {
		h = &health{}
		p.health[zone] = h
	}
	h.failures = append(p.recent(h, now), now)
	h.streak++
	h.retryAt = now.Add(p.options.AvoidFor)
}

// RecordSuccess notes that a machine has started in the zone, which ends its avoidance.
// Commit does not imply it, because IBM reports a lack of capacity only after accepting a launch.
func (p *Placer) RecordSuccess(zone string) {
	p.lock()
	defer p.mu.Unlock()
	if h := p.health[zone]; h != nil {
		h.streak = 0
	}
}

func (p *Placer) recent(h *health, now time.Time) []time.Time {
	first, _ := slices.BinarySearchFunc(h.failures, now.Add(1-p.options.FailureWindow), time.Time.Compare)
	return h.failures[first:]
}

// judge fills in what the zone's record says about it.
func (p *Placer) judge(z *zone, now time.Time) {
	if h := p.health[z.name]; h != nil {
		z.failures = len(p.recent(h, now))
		z.failing = min(z.failures, h.streak) >= p.options.FailureLimit
		z.avoided = z.failing && now.Before(h.retryAt)
	}
}
