package placement

import (
	"slices"
	"sync"
	"time"

	"github.com/joinery/joinery"
)

// Options configure a Placer.
type Options struct {
	// Now defaults to time.Now.
	Now func() time.Time
}

// Node is a machine that counts toward its group's balance.
type Node struct {
	// ID is any name that is unique among nodes and launches.
	ID string
	// Group is the set of nodes that is balanced together, such as a NodePool.
	Group string
	Zone  string
}

// Placer places nodes. It is safe for concurrent use.
type Placer struct {
	now func() time.Time

	mu      sync.Mutex
	subnets map[string]*subnet
	members map[string]*member
	counts  map[groupZone]int
}

type groupZone struct{ group, zone string }

// member is a node, or a launch in flight if it still holds an address of a subnet.
type member struct {
	Node
	holds *subnet
}

type subnet struct {
	joinery.Subnet
	readAt   time.Time
	reserved int
	// committed has the times of launches that AvailableIPs may not show yet.
	committed []time.Time
}

func (s *subnet) free() int { return s.AvailableIPs - s.reserved - len(s.committed) }

// New returns a Placer with no subnets and no nodes.
func New(options Options) *Placer {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Placer{now: options.Now, subnets: map[string]*subnet{}, members: map[string]*member{}, counts: map[groupZone]int{}}
}

// SetSubnets adds subnets or updates their free addresses. ReadAt is when the read
// began: launches committed since then are still subtracted, and an older read is ignored.
func (p *Placer) SetSubnets(subnets []joinery.Subnet, readAt time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fresh := range subnets {
		s := p.subnets[fresh.ID]
		if s == nil {
			s = &subnet{}
			p.subnets[fresh.ID] = s
		}
		if readAt.Before(s.readAt) {
			continue
		}
		s.Subnet, s.readAt = fresh, readAt
		s.committed = slices.DeleteFunc(s.committed, func(at time.Time) bool { return at.Before(readAt) })
	}
}

// MarkFull records that the cloud found no address in the subnet. It holds until a later read says otherwise.
func (p *Placer) MarkFull(subnetID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.subnets[subnetID]; s != nil {
		s.AvailableIPs, s.readAt = 0, p.now()
	}
}

// Add counts a node that exists. It replaces whatever had the node's ID, so repeating it is harmless.
func (p *Placer) Add(node Node) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.members[node.ID]; m != nil {
		p.commit(m)
	}
	p.put(&member{Node: node})
}

// Remove stops counting a node. Its address comes back with the next SetSubnets.
func (p *Placer) Remove(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(id)
}

func (p *Placer) put(m *member) {
	p.drop(m.ID)
	p.members[m.ID] = m
	p.counts[groupZone{m.Group, m.Zone}]++
	if m.holds != nil {
		m.holds.reserved++
	}
}

func (p *Placer) drop(id string) {
	m := p.members[id]
	if m == nil {
		return
	}
	delete(p.members, id)
	key := groupZone{m.Group, m.Zone}
	if p.counts[key]--; p.counts[key] == 0 {
		delete(p.counts, key)
	}
	if m.holds != nil {
		m.holds.reserved--
		m.holds = nil
	}
}

func (p *Placer) commit(m *member) {
	if m.holds != nil {
		m.holds.reserved--
		m.holds.committed = append(m.holds.committed, p.now())
		m.holds = nil
	}
}
