package cni_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/joinery/joinery/cni"
)

// generator makes random intents over a small world, so that their rules often overlap.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator {
	return generator{rand.New(rand.NewPCG(seed, 7))} //nolint:gosec // The tests must repeat.
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func some[T any](g generator, most int, one func() T) []T {
	var all []T
	for range g.IntN(most + 1) {
		all = append(all, one())
	}
	return all
}

func (g generator) selector() cni.Selector {
	if g.oneIn(25) {
		return cni.Selector{Namespaces: []string{pick(g, "red", "blue")}, ServiceAccount: "robot"}
	}
	s := cni.Selector{Labels: map[string]string{}, Namespaces: pick(g, nil, []string{"red"}, []string{"blue"}, []string{"red", "green"})}
	if g.oneIn(5) {
		s.NamespaceLabels = map[string]string{"env": pick(g, "prod", "test")}
	}
	if g.oneIn(2) {
		s.Labels["app"] = pick(g, "web", "db")
	}
	if g.oneIn(4) {
		s.Labels["example.com/zone"] = pick(g, "true", "")
	}
	return s
}

func (g generator) rule(action cni.Action, egress bool) cni.Rule {
	peer := func() cni.Peer {
		switch {
		case egress && g.oneIn(20):
			return cni.Peer{FQDN: pick(g, "api.example.com", "api.example.com", "*.example.com", "**.example.com")}
		case egress && g.oneIn(2), g.oneIn(8):
			return pick(g, cidr("192.0.2.0/24"), cidr("192.0.2.0/24", "192.0.2.128/25"), cidr("192.0.2.200/32"),
				cidr("0.0.0.0/0", "10.0.0.0/8", "192.0.2.0/25"), cidr("2001:db8::/32"), cidr("2001:db8::/32", "2001:db8:1::/48"))
		}
		return cni.Peer{Pods: new(g.selector())}
	}
	port := func() cni.Port {
		if g.oneIn(20) {
			return pick[cni.Port](g, "icmp", "icmp/8", "icmp/8", "icmp/3/4")
		}
		return pick[cni.Port](g, "tcp/80", "tcp/443", "tcp/80-90", "tcp", "udp/53", "udp", "sctp/9000-9100")
	}
	rule := cni.Rule{Action: action, Peers: some(g, 1, peer), Ports: some(g, 3, port)}
	if !g.oneIn(6) {
		rule.Peers = append(rule.Peers, peer())
	}
	return rule
}

// intent returns a valid intent.
func (g generator) intent() cni.Intent {
	for {
		intent := cni.Intent{Name: "random", Tiers: []cni.Tier{{Name: "custom", Priority: 75}}}
		for i, priority := range g.Perm(1 + g.IntN(3)) {
			intent.Policies = append(intent.Policies, g.policy(fmt.Sprintf("policy%d", i), 10+priority))
		}
		if _, report := cni.Render(intent, target("calico")); !slices.Contains(report.Codes(), "cni.invalid-intent") {
			return intent
		}
	}
}

func (g generator) policy(name string, priority int) cni.Policy {
	p := cni.Policy{Name: name, Priority: priority, Subjects: some(g, 2, g.selector), AllowDNS: g.oneIn(5)}
	p.Tier = pick(g, "", "", "emergency", "emergency", "custom", "platform", "namespace", "namespace", "baseline")
	if g.oneIn(3) {
		p.Except = some(g, 2, g.selector)
	}
	action := func() cni.Action { return pick(g, cni.Allow, cni.Deny, cni.Deny) }
	if p.Tier == cni.TierNamespace {
		action = func() cni.Action { return cni.Allow }
		p.Subjects = []cni.Selector{{Namespaces: []string{"red", pick(g, "green", "blue")}, Labels: g.selector().Labels}}
	}
	p.Ingress = some(g, 1, func() cni.Rule { return g.rule(action(), false) })
	p.Egress = some(g, 2, func() cni.Rule { return g.rule(action(), true) })
	if g.oneIn(8) {
		p.DefaultDeny = []cni.Direction{pick(g, cni.Ingress, cni.Egress)}
	}
	return p
}
