// Package cilium reads and writes Cilium's policies.
package cilium

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/joinery/joinery/cni/internal/model"
	"github.com/joinery/joinery/cni/internal/source"
)

// Group is Cilium's API group.
const Group = "cilium.io"

// The labels that Cilium adds.
const (
	namespaceLabel       = "io.kubernetes.pod.namespace"
	accountLabel         = "io.cilium.k8s.policy.serviceaccount"
	namespaceLabelPrefix = "io.cilium.k8s.namespace.labels."
)

// body is a policy object's one spec, or its several.
type body struct {
	Spec  *spec  `json:"spec,omitempty"`
	Specs []spec `json:"specs,omitempty"`
}

type spec struct {
	EndpointSelector  *metav1.LabelSelector `json:"endpointSelector,omitempty"`
	NodeSelector      *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	EnableDefaultDeny defaultDeny           `json:"enableDefaultDeny,omitzero"`
	Ingress           []ingressRule         `json:"ingress,omitempty"`
	IngressDeny       []ingressRule         `json:"ingressDeny,omitempty"`
	Egress            []rule                `json:"egress,omitempty"`
	EgressDeny        []rule                `json:"egressDeny,omitempty"`
	Description       string                `json:"description,omitempty"`
	Labels            json.RawMessage       `json:"labels,omitempty"`
	Log               json.RawMessage       `json:"log,omitempty"`
}

type defaultDeny struct {
	Ingress *bool `json:"ingress,omitempty"`
	Egress  *bool `json:"egress,omitempty"`
}

// rule is an egress rule. An ingressRule converts to one.
type rule struct {
	Endpoints []metav1.LabelSelector `json:"toEndpoints,omitempty"`
	Entities  []string               `json:"toEntities,omitempty"`
	CIDRs     []string               `json:"toCIDR,omitempty"`
	CIDRSets  []cidrSet              `json:"toCIDRSet,omitempty"`
	FQDNs     []fqdn                 `json:"toFQDNs,omitempty"`
	Ports     []portRule             `json:"toPorts,omitempty"`
	ICMPs     []icmpRule             `json:"icmps,omitempty"`
}

type ingressRule struct {
	Endpoints []metav1.LabelSelector `json:"fromEndpoints,omitempty"`
	Entities  []string               `json:"fromEntities,omitempty"`
	CIDRs     []string               `json:"fromCIDR,omitempty"`
	CIDRSets  []cidrSet              `json:"fromCIDRSet,omitempty"`
	FQDNs     []fqdn                 `json:"-"`
	Ports     []portRule             `json:"toPorts,omitempty"`
	ICMPs     []icmpRule             `json:"icmps,omitempty"`
}

type cidrSet struct {
	source.IPBlock
	GroupRef string `json:"cidrGroupRef,omitempty"`
}

type cidrGroupSpec struct {
	ExternalCIDRs []string `json:"externalCIDRs"`
}

type fqdn struct {
	MatchName    string `json:"matchName,omitempty"`
	MatchPattern string `json:"matchPattern,omitempty"`
}

type portRule struct {
	Ports []port   `json:"ports,omitempty"`
	Rules *l7Rules `json:"rules,omitempty"`
}

type l7Rules struct {
	DNS []fqdn `json:"dns,omitempty"`
}

type port struct {
	Port     intstr.IntOrString `json:"port"`
	EndPort  int                `json:"endPort,omitempty"`
	Protocol string             `json:"protocol,omitempty"`
}

type icmpRule struct {
	Fields []icmpField `json:"fields"`
}

type icmpField struct {
	Family string             `json:"family,omitempty"`
	Type   intstr.IntOrString `json:"type"`
}

// lookUp returns what a selector's key reads. It reports false for a key that is not a label of a pod's identity.
func lookUp(label string) (model.Key, bool) {
	label = strings.TrimPrefix(strings.TrimPrefix(label, "k8s:"), "any:")
	if rest, found := strings.CutPrefix(label, namespaceLabelPrefix); found {
		return model.NamespaceKey(rest), true
	}
	switch label {
	case namespaceLabel:
		return model.Key{Field: model.NamespaceName}, true
	case accountLabel:
		return model.Key{Field: model.AccountName}, true
	}
	leftOut := []string{
		"io.cilium.", "io.kubernetes", "kubernetes.io", "beta.kubernetes.io", "k8s.io", "annotation.", "etcd_node",
		"pod-template-hash", "pod-template-generation", "controller-revision-hash", "controller-uid",
		"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-completion-index",
	}
	return model.PodKey(label), !strings.Contains(label, ":") && !slices.ContainsFunc(leftOut, func(prefix string) bool { return strings.HasPrefix(label, prefix) })
}
