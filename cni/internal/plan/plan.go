// Package plan is an intent that has been checked and put in the form that renderers want.
package plan

import (
	"slices"

	"github.com/joinery/joinery/cni/internal/model"
)

// The priorities of the two tiers that are not an administrator's. Theirs run from 1 to 250.
const (
	NamespaceTier = 252
	BaselineTier  = 253
)

// Tier is a named place in the order of evaluation.
type Tier struct {
	Name     string
	Priority int
}

// Policy is one policy of an intent. Path is where findings about it point.
type Policy struct {
	Name, Path string
	Tier       Tier
	Priority   int
	// Subject is Selected less Exempt.
	Subject, Selected, Exempt []Term
	Rules                     [2][]Rule
	// Isolates is set only in the namespace tier. Elsewhere a default deny is a last rule.
	Isolates [2]bool
}

// Rule applies to any of its peers, or with none to every peer, and likewise for ports.
type Rule struct {
	Path   string
	Action model.Action
	Pods   []Term
	Blocks []model.Block
	FQDNs  []string
	// Ports holds TCP, UDP and SCTP. Each span of ICMP is all of it, one type, or one code.
	Ports, ICMP []model.Span
	// DNS marks the rule that allows cluster DNS.
	DNS bool
}

// AnyPeer reports whether the rule names no peer.
func (r Rule) AnyPeer() bool { return len(r.Pods)+len(r.Blocks)+len(r.FQDNs) == 0 }

// AnyPort reports whether the rule names no port.
func (r Rule) AnyPort() bool { return len(r.Ports)+len(r.ICMP) == 0 }

func (r Rule) traffic() model.Traffic {
	if r.AnyPort() {
		return model.AllTraffic()
	}
	return model.NewTraffic(slices.Concat(r.Ports, r.ICMP)...)
}

// Terms returns every term of the policy's subject and peers.
func (p Policy) Terms() []Term {
	terms := slices.Clone(p.Subject)
	for _, rule := range slices.Concat(p.Rules[:]...) {
		terms = append(terms, rule.Pods...)
	}
	return terms
}

// Overlap reports whether one flow could match both of two rules of the same direction.
func Overlap(p Policy, a Rule, q Policy, b Rule) bool {
	outside := func(r Rule) bool { return len(r.Blocks)+len(r.FQDNs) > 0 }
	peers := a.AnyPeer() || b.AnyPeer() || termsOverlap(a.Pods, b.Pods) ||
		model.Addresses(a.Blocks...).Overlaps(model.Addresses(b.Blocks...)) ||
		outside(a) && outside(b) && len(a.FQDNs)+len(b.FQDNs) > 0
	return peers && termsOverlap(p.Subject, q.Subject) && len(a.traffic().Intersect(b.traffic())) > 0
}

func termsOverlap(a, b []Term) bool {
	return slices.ContainsFunc(a, func(t Term) bool { return slices.ContainsFunc(b, t.Overlaps) })
}

// Meaning returns what the policies are meant to do, beside the given NetworkPolicies of tenants.
func Meaning(policies []Policy, tenants []*model.Policy) model.Pipeline {
	byStage := map[int][]*model.Policy{}
	for _, p := range policies {
		policy := &model.Policy{Name: p.Name, Subject: union(p.Subject), Isolates: p.Isolates, Tier: float64(p.Tier.Priority), Priority: float64(p.Priority), TieBreak: p.Name}
		for d, rules := range p.Rules {
			for _, r := range rules {
				policy.Rules[d] = append(policy.Rules[d], model.Rule{Action: r.Action, Peer: r.peer(), Traffic: r.traffic()})
			}
		}
		stage := max(p.Tier.Priority, NamespaceTier-1)
		byStage[stage] = append(byStage[stage], policy)
	}
	return model.Pipeline{
		model.NewStage("administrators' tiers", byStage[NamespaceTier-1]),
		model.NewStage("namespace tier", byStage[NamespaceTier], tenants),
		model.NewStage("baseline tier", byStage[BaselineTier]),
	}
}

func (r Rule) peer() model.Expr {
	if r.AnyPeer() {
		return model.And()
	}
	peers := []model.Expr{union(r.Pods), model.Within(r.Blocks...)}
	for _, name := range r.FQDNs {
		peers = append(peers, model.Named(name))
	}
	return model.Or(peers...)
}

// Examples returns a pod for each selector of the policies, and one that no selector names.
func Examples(policies []Policy) []*model.Identity {
	terms := []Term{nil}
	for _, p := range policies {
		terms = slices.Concat(terms, p.Terms(), p.Exempt)
	}
	examples := make([]*model.Identity, len(terms))
	for i := range terms {
		condition := union(terms[i : i+1])
		examples[i] = condition.Example()
	}
	return examples
}
