package cni_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/cni"
)

func TestExceptionIsNeverRenderedAsADeny(t *testing.T) {
	other := networkPolicy("x/other", "policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: 192.168.1.1/32}}], ports: [{port: 443}]}]")
	for _, tier := range []string{cni.TierApplication, cni.TierNamespace} {
		intent := intentOf(cni.Policy{Name: "internet", Tier: tier, Subjects: []cni.Selector{{Namespaces: []string{"x"}}},
			Egress: []cni.Rule{{Action: cni.Allow, Peers: []cni.Peer{cidr("0.0.0.0/0", "192.168.0.0/16")}, Ports: []cni.Port{"tcp/443"}}}})
		for name, options := range renderTargets() {
			network := load(t, withPods(other, render(t, intent, options))...)
			for address, want := range map[string]cni.Verdict{"192.168.1.1": cni.Allowed, "192.168.1.2": cni.Denied, "203.0.113.1": cni.Allowed} {
				assert.Equal(t, want, verdict(t, network, "x/a "+address+" tcp/443"), name)
			}
		}
	}
}

func TestExemptionByServiceAccountIsExactOnlyForCalicoAndCilium(t *testing.T) {
	intent := vcenter()
	intent.Policies[0].Except = []cni.Selector{{Namespaces: []string{"x"}, ServiceAccount: "robot"}}
	for name, codes := range map[string][]string{"calico 3.29": {}, "cilium 1.16": {}, "antrea": {"cni.not-exact"}} {
		options := target(name)
		_, report := cni.Render(intent, options)
		assert.Equal(t, codes, report.Codes(), name)
		options.Nearest = true
		network := load(t, withPods(render(t, intent, options))...)
		assert.Equal(t, cni.Allowed, verdict(t, network, "x/a 192.168.1.1 tcp/443"), name)
		assert.Equal(t, cni.Denied, verdict(t, network, "x/b 192.168.1.1 tcp/443"), name)
	}
}

func TestRefusalSaysWhy(t *testing.T) {
	egress := func(action cni.Action, port cni.Port, peers ...cni.Peer) cni.Policy {
		return cni.Policy{Name: "p", Egress: []cni.Rule{{Action: action, Peers: peers, Ports: []cni.Port{port}}}}
	}
	allowThenDeny := egress(cni.Allow, "tcp/443")
	allowThenDeny.DefaultDeny = []cni.Direction{cni.Egress}
	for _, test := range []struct {
		target, why string
		policy      cni.Policy
		listsChange bool
	}{
		{"antrea 1.6", "ICMP only from 1.7", egress(cni.Deny, "icmp"), true},
		{"calico", "cannot match an FQDN", egress(cni.Deny, "tcp", cni.Peer{FQDN: "a.test"}), true},
		{"cilium", "any deny beats any allow", allowThenDeny, true},
		{"cilium", "only by type", egress(cni.Deny, "icmp/3/4"), true},
		{"cilium", "allowDNS", egress(cni.Allow, "tcp", cni.Peer{FQDN: "a.test"}), false},
		{"cilium", "out of identities", egress(cni.Deny, "tcp", cni.Peer{Pods: &cni.Selector{Labels: map[string]string{"pod-template-hash": "1"}}}), false},
		{"kubernetes", "ingress only from pods", cni.Policy{Name: "p", DefaultDeny: []cni.Direction{cni.Ingress}}, true},
		{"kubernetes", "lives in one namespace", cni.Policy{Name: "p", Tier: cni.TierNamespace, AllowDNS: true}, false},
	} {
		options := target(test.target)
		objects, report := cni.Render(intentOf(test.policy), options)
		assert.Empty(t, objects)
		assert.ErrorContains(t, report.Err(), test.why)
		options.Nearest = true
		_, report = cni.Render(intentOf(test.policy), options)
		assert.Equal(t, !test.listsChange, report.HasErrors(), test.why)
		assert.Equal(t, test.listsChange, strings.Contains(strings.Join(report.Codes(), " "), "cni.verdict-changed"), test.why)
	}
}

func TestAntreaAPIVersionFollowsTheRelease(t *testing.T) {
	for version, want := range map[string][]string{"1.12.3": {"v1alpha3", "v1alpha1"}, "1.13": {"v1beta1", "v1beta1"}} {
		options := target("antrea " + version)
		options.AntreaGroups = true
		objects, _ := cni.Render(vcenter(), options)
		assert.Equal(t, "crd.antrea.io/"+want[0], objects[0].GetAPIVersion())
		assert.Equal(t, "crd.antrea.io/"+want[1], objects[len(objects)-1].GetAPIVersion())
	}
}

func TestRenderingIsDeterministic(t *testing.T) {
	for _, options := range renderTargets() {
		options.Nearest = true
		for seed := range uint64(5) {
			first, firstReport := cni.Render(newGenerator(seed).intent(), options)
			second, secondReport := cni.Render(newGenerator(seed).intent(), options)
			assert.Equal(t, yamlOf(t, first), yamlOf(t, second))
			assert.Equal(t, firstReport, secondReport)
		}
	}
}

func TestLabelsStayTextInsideCalicoSelectors(t *testing.T) {
	deny := func(s cni.Selector) cni.Intent {
		return intentOf(cni.Policy{Name: "p", Subjects: []cni.Selector{s}, DefaultDeny: []cni.Direction{cni.Egress}})
	}
	const text = "a' || all() || b == 'c"
	for _, s := range []cni.Selector{
		{Labels: map[string]string{"app": text}}, {Labels: map[string]string{"all() || app": "a"}}, {NamespaceLabels: map[string]string{"app": text}},
		{Namespaces: []string{text}}, {ServiceAccount: text}, {Labels: map[string]string{"pcns.env": "prod"}},
	} {
		objects, report := cni.Render(deny(s), target("calico"))
		assert.Empty(t, objects)
		assert.True(t, report.HasErrors())
	}
	policy := render(t, deny(cni.Selector{Labels: map[string]string{"has": "all", "in": "not", "all": "null"}}), target("calico"))
	network := load(t, withPods(policy, deployment("x/odd", "has: all, in: not, all: 'null'"))...)
	assert.Equal(t, cni.Denied, verdict(t, network, "x/odd x/a tcp/80"))
	assert.Equal(t, cni.Allowed, verdict(t, network, "x/b x/a tcp/80"))
}

func TestMistakeInAnIntentIsNamed(t *testing.T) {
	good := string(readFiles(t, "testdata/intent.yaml")[0].Data)
	for _, test := range [][3]string{
		{"subjects:", "subject:", "nearest valid: subjects"},
		{"tier: compliance", "tier: compliant", "nearest valid: compliance"},
		{"ports: [tcp/5432]", "ports:", "ports is blank"},
		{"ports: [tcp/5432]", "ports: []", "ports is blank"},
		{"tcp/465-587", "tcp/587-465", "spec.policies[0].egress[0].ports[1]"},
		{"198.51.100.25/32", "198.51.101.25/32", "not strictly inside"},
		{"198.51.100.0/24", "198.51.100.1/24", "host bits"},
		{"198.51.100.0/24", "198.51.100/24", "198.51.100/24"},
		{"action: allow", "action: deny", "only allows"},
		{"name: database", "name: no-mail", "another policy"},
		{"priority: 120", "priority: 100", "priority of its own"},
		{"{namespaces: [shop], labels: {app: mailer}}", "{}", "leave no pod"},
		{"kind: PolicyIntent", "kind: NetworkPolicy", "not a PolicyIntent"},
	} {
		require.Contains(t, good, test[0])
		intent, report := cni.ReadIntent(files(strings.Replace(good, test[0], test[1], 1))[0])
		if !report.HasErrors() {
			_, report = cni.Render(intent, target("calico"))
		}
		assert.ErrorContains(t, report.Err(), test[2])
	}
	_, report := cni.Render(intentOf(cni.Policy{Name: "a", AllowDNS: true}, cni.Policy{Name: "b", DefaultDeny: []cni.Direction{cni.Egress}}), target("antrea"))
	assert.ErrorContains(t, report.Err(), "same tier and priority")
}
