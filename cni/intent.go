package cni

import (
	"fmt"
	"net/netip"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/internal/source"
	"github.com/joinery/joinery/internal/manifest"
)

// Intent is a set of policies that is rendered as a whole.
type Intent struct {
	// Name labels the rendered objects. In YAML it is metadata.name.
	Name string `json:"-"`
	// Tiers are those that the policies use besides the built-in ones.
	Tiers    []Tier   `json:"tiers,omitempty"`
	Policies []Policy `json:"policies"`
}

// Tier is a custom administrators' tier.
type Tier struct {
	Name string `json:"name"`
	// Priority runs from 1 to 249, lowest first. The built-in tiers stand at 50, 100, 150, 200 and 250.
	Priority int `json:"priority"`
}

// The built-in tiers, in their order. In all but TierNamespace the first matching rule decides,
// and a flow that no rule matches keeps the verdict that it would have had.
const (
	TierEmergency   = "emergency"
	TierSecurityOps = "securityops"
	TierNetworkOps  = "networkops"
	TierPlatform    = "platform"
	TierApplication = "application"
	// TierNamespace is Kubernetes' NetworkPolicy: rules only allow, they add to tenants' own,
	// and in a direction that has rules everything else is denied.
	TierNamespace = "namespace"
	// TierBaseline is reached only by pods that no policy of TierNamespace isolates.
	TierBaseline = "baseline"
)

// Policy is rules for some pods.
type Policy struct {
	Name string `json:"name"`
	// Tier is TierApplication if empty.
	Tier string `json:"tier,omitempty"`
	// Priority orders a tier's policies, from 1 to 1000, lowest first. Zero means 100.
	Priority int `json:"priority,omitempty"`
	// Subjects are the pods that the policy is for; none means all.
	Subjects []Selector `json:"subjects,omitempty"`
	// Except takes pods out of Subjects. They are neither allowed nor denied anything by this policy.
	Except []Selector `json:"except,omitempty"`
	// AllowDNS puts an egress rule first that allows port 53 to the DNS pods and to the cluster's DNS addresses.
	AllowDNS bool   `json:"allowDNS,omitempty"`
	Ingress  []Rule `json:"ingress,omitempty"`
	Egress   []Rule `json:"egress,omitempty"`
	// DefaultDeny denies, in these directions, what the rules do not allow.
	DefaultDeny []Direction `json:"defaultDeny,omitempty"`
}

// Direction is the side of a flow, seen from a policy's subject.
type Direction string

// The directions.
const (
	Ingress Direction = "ingress"
	Egress  Direction = "egress"
)

// Selector picks the pods that meet all its fields. The zero value picks every pod.
type Selector struct {
	// Namespaces are alternatives.
	Namespaces      []string          `json:"namespaces,omitempty"`
	NamespaceLabels map[string]string `json:"namespaceLabels,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	ServiceAccount  string            `json:"serviceAccount,omitempty"`
}

// Rule decides the flows with any of its peers on any of its ports. No peers, or no ports, means all.
type Rule struct {
	// Action is Allow or Deny.
	Action Verdict `json:"action"`
	Peers  []Peer  `json:"peers,omitempty"`
	Ports  []Port  `json:"ports,omitempty"`
}

// Peer is the other end of a flow: one of Pods, CIDR and FQDN.
type Peer struct {
	Pods *Selector `json:"pods,omitempty"`
	// CIDR is for addresses outside the cluster; CNIs differ on whether it matches pods. Except leaves ranges out of it.
	CIDR   netip.Prefix   `json:"cidr,omitzero"`
	Except []netip.Prefix `json:"except,omitempty"`
	// FQDN is for egress. It may start with "*." for one more label, or "**." for one or more.
	FQDN string `json:"fqdn,omitempty"`
}

// ParseIntent reads one PolicyIntent from YAML or JSON. Its values are checked by Render.
func ParseIntent(file joinery.File) (Intent, joinery.Report) {
	const header = "start it with apiVersion: joinery/v1alpha1 and kind: PolicyIntent"
	docs, report := manifest.Parse(file.Name, file.Data)
	switch {
	case report.HasErrors():
		return Intent{}, report
	case len(docs) != 1:
		report.AddError("cni.not-an-intent", file.Name, "the input must hold exactly one PolicyIntent", "put all the policies under one spec.policies")
		return Intent{}, report
	case docs[0].APIVersion != "joinery/v1alpha1" || docs[0].Kind != "PolicyIntent":
		report.AddError("cni.not-an-intent", docs[0].Position(), "this is not a PolicyIntent", header)
		return Intent{}, report
	}
	var whole struct {
		source.Header
		Spec Intent `json:"spec"`
	}
	report = append(report, docs[0].DecodeStrict(&whole)...)
	refuseBlanks(&report, file.Name, docs[0].Node, "")
	whole.Spec.Name = docs[0].Name
	return whole.Spec, report
}

// refuseBlanks catches a field whose value was lost, say to a template or to indentation, where absence means "all".
func refuseBlanks(report *joinery.Report, file string, node *yaml.Node, field string) {
	widening := []string{"subjects", "except", "peers", "ports", "namespaces", "namespaceLabels", "labels", "serviceAccount"}
	blank := node.Tag == "!!null" || node.Kind == yaml.SequenceNode && len(node.Content) == 0 && field != "except" || node.Tag == "!!str" && node.Value == ""
	if blank && slices.Contains(widening, field) {
		report.AddError("cni.invalid-intent", fmt.Sprintf("%s:%d", file, node.Line), field+" is blank, which would be taken for all", "give it a value, or remove it")
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			refuseBlanks(report, file, child, field)
		case i%2 == 1 && field != "metadata" && field != "labels" && field != "namespaceLabels":
			refuseBlanks(report, file, child, node.Content[i-1].Value)
		}
	}
}
