package cni

import (
	"net/netip"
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

// Action is what a rule does with the flows that it matches.
type Action string

// The actions. Pass, which skips to a later tier, is found only in a CNI's own policies.
const (
	Allow Action = "allow"
	Deny  Action = "deny"
	Pass  Action = "pass"
)

// Rule decides the flows with any of its peers on any of its ports. No peers, or no ports, means all.
type Rule struct {
	// Action is Allow or Deny.
	Action Action `json:"action"`
	Peers  []Peer `json:"peers,omitempty"`
	Ports  []Port `json:"ports,omitempty"`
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
