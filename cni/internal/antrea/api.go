// Package antrea reads and writes Antrea's policies.
package antrea

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/joinery/joinery/cni/internal/plan"
	"github.com/joinery/joinery/cni/internal/source"
)

// Group is Antrea's API group.
const Group = "crd.antrea.io"

// StaticTiers returns the priority of each tier that Antrea makes itself.
func StaticTiers() map[string]int {
	return map[string]int{"emergency": 50, "securityops": 100, "networkops": 150, "platform": 200, "application": 250, "baseline": plan.BaselineTier}
}

type policySpec struct {
	Tier      string  `json:"tier"`
	Priority  float64 `json:"priority"`
	AppliedTo []peer  `json:"appliedTo,omitempty"`
	Ingress   []rule  `json:"ingress,omitempty"`
	Egress    []rule  `json:"egress,omitempty"`
}

type rule struct {
	Name          string        `json:"name,omitempty"`
	Action        string        `json:"action"`
	AppliedTo     []peer        `json:"appliedTo,omitempty"`
	From          []peer        `json:"from,omitempty"`
	To            []peer        `json:"to,omitempty"`
	Ports         []source.Port `json:"ports,omitempty"`
	Protocols     []protocol    `json:"protocols,omitempty"`
	EnableLogging bool          `json:"enableLogging,omitempty"`
	LogLabel      string        `json:"logLabel,omitempty"`
}

type protocol struct {
	ICMP *icmp `json:"icmp,omitempty"`
}

type icmp struct {
	Type *int `json:"icmpType,omitempty"`
	Code *int `json:"icmpCode,omitempty"`
}

// members is what a group and a peer can both hold.
type members struct {
	NamespaceSelector      *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	PodSelector            *metav1.LabelSelector `json:"podSelector,omitempty"`
	NodeSelector           *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	ExternalEntitySelector *metav1.LabelSelector `json:"externalEntitySelector,omitempty"`
	IPBlock                *source.IPBlock       `json:"ipBlock,omitempty"`
}

type peer struct {
	members
	Group          string          `json:"group,omitempty"`
	FQDN           string          `json:"fqdn,omitempty"`
	ServiceAccount *serviceAccount `json:"serviceAccount,omitempty"`
	Namespaces     *namespaces     `json:"namespaces,omitempty"`
}

type serviceAccount struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type namespaces struct {
	Match      string   `json:"match"`
	SameLabels []string `json:"sameLabels"`
}

type groupSpec struct {
	members
	IPBlocks    []source.IPBlock `json:"ipBlocks,omitempty"`
	ChildGroups []string         `json:"childGroups,omitempty"`
}

type tierSpec struct {
	Priority    int    `json:"priority"`
	Description string `json:"description,omitempty"`
}

type entitlementSpec struct {
	Permission string   `json:"permission"`
	Tiers      []string `json:"tiers"`
}

type bindingSpec struct {
	Subjects        []bindingSubject `json:"subjects"`
	TierEntitlement string           `json:"tierEntitlement"`
}

type bindingSubject struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}
