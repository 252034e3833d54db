package cilium

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/joinery/joinery/cni/internal/kube"
	"github.com/joinery/joinery/cni/internal/model"
	"github.com/joinery/joinery/cni/internal/source"
)

// denyFirst sorts denies before all allows, NetworkPolicy's included.
const denyFirst = -1

// translation is one policy object being read.
type translation struct {
	*source.Object
	cidrGroups map[string][]model.Block
}

// Read returns Cilium's order: any deny, then any allow, then the default deny of any policy that asks for one.
func Read(r *source.Reader, upstream kube.Policies) model.Pipeline {
	cidrGroups := map[string][]model.Block{}
	for _, doc := range r.Docs {
		if source.Group(doc) == Group && doc.Kind == "CiliumCIDRGroup" {
			group, o, _ := source.Spec[cidrGroupSpec](r, doc, false)
			if unread := o.Unread(""); unread.IsAll() {
				cidrGroups[doc.Name] = o.Blocks("spec.externalCIDRs", group.ExternalCIDRs)
			}
		}
	}
	var policies []*model.Policy
	for _, doc := range r.Docs {
		if source.Group(doc) != Group || doc.Kind != "CiliumNetworkPolicy" && doc.Kind != "CiliumClusterwideNetworkPolicy" {
			continue
		}
		var whole struct {
			source.Header
			body
		}
		if o, ok := r.Decode(doc, doc.Kind == "CiliumNetworkPolicy", &whole); ok {
			policies = append(policies, translation{o, cidrGroups}.policies(whole.body)...)
		}
	}
	return model.Pipeline{
		model.NewStage("Admin tier", upstream.Admin, upstream.OldAdmin),
		model.NewStage("Cilium", policies, upstream.Namespaced),
		model.NewStage("Baseline tier", upstream.Baseline, upstream.OldBaseline),
	}
}

func (t translation) policies(b body) []*model.Policy {
	var policies []*model.Policy
	if b.Spec != nil {
		policies = t.spec("spec", *b.Spec)
	}
	for i, s := range b.Specs {
		policies = append(policies, t.spec(source.Item("specs", i), s)...)
	}
	if t.HasUnread("") {
		anyPod := t.Policy()
		anyPod.Tier, anyPod.Subject = denyFirst, t.endpoints("spec", &metav1.LabelSelector{}, true)
		policies = append(policies, t.Finish(anyPod))
	}
	return policies
}

// spec returns the spec's denies and allows as policies of their own, since they sort apart.
func (t translation) spec(path string, s spec) []*model.Policy {
	allows := t.Policy()
	allows.Additive, allows.TieBreak = true, allows.Name+path
	switch {
	case s.EndpointSelector != nil:
		allows.Subject = t.endpoints(path+".endpointSelector", s.EndpointSelector, true)
	case s.NodeSelector != nil:
		allows.Subject = t.NoPods(path + ".nodeSelector")
	default:
		t.Invalid(path, "it has neither an endpointSelector nor a nodeSelector", "add endpointSelector: {} for every pod")
	}
	denies := *allows
	denies.Tier = denyFirst
	policies := []*model.Policy{allows, &denies}
	for d, lists := range [2][2][]rule{{asRules(s.Ingress), asRules(s.IngressDeny)}, {s.Egress, s.EgressDeny}} {
		direction := model.Direction(d)
		for action, policy := range [...]*model.Policy{model.Allow: allows, model.Deny: &denies} {
			for i, written := range lists[action] {
				at := source.Item(path+"."+direction.String()+[2]string{"", "Deny"}[action], i)
				policy.Rules[d] = append(policy.Rules[d], t.rules(at, direction, [...]model.Action{model.Allow, model.Deny}[action], written)...)
			}
		}
		switch asked := [2]*bool{s.EnableDefaultDeny.Ingress, s.EnableDefaultDeny.Egress}[d]; {
		case len(lists[0])+len(lists[1]) > 0:
			allows.Isolates[d] = asked == nil || *asked
		case asked != nil && *asked:
			perhaps := t.Policy()
			perhaps.Isolates[d] = true
			perhaps.Subject = model.And(allows.Subject, t.Unknown(path+".enableDefaultDeny."+direction.String(), "is not modelled in a direction without rules"))
			policies = append(policies, perhaps)
		}
	}
	if t.HasUnread(path) {
		source.Unsettle(&denies, t.Unread(path))
	}
	return policies
}

func asRules(ingress []ingressRule) []rule {
	rules := make([]rule, len(ingress))
	for i := range ingress {
		rules[i] = rule(ingress[i])
	}
	return rules
}

// endpoints translates a selector. A namespaced policy's peers are in its own namespace unless they say otherwise.
func (t translation) endpoints(path string, selector *metav1.LabelSelector, subject bool) model.Expr {
	for label := range selector.MatchLabels {
		if name, reserved := strings.CutPrefix(label, "reserved:"); reserved && len(selector.MatchLabels)+len(selector.MatchExpressions) == 1 {
			if subject {
				return t.NoPods(path)
			}
			return t.entity(path, name, nil)
		}
	}
	var doubts []model.Expr
	place, namesNamespace := model.At(model.PodNetwork), false
	readable := func(label string) bool {
		key, ok := lookUp(label)
		namesNamespace = namesNamespace || key.Field == model.NamespaceName || key.Field == model.NamespaceLabel
		if !ok {
			doubts = append(doubts, t.Unknown(path, "reads "+label+", which is not one of the labels that the model gives a Cilium identity"))
		}
		if strings.Contains(label, ":") && !ok && !subject {
			place, namesNamespace = model.And(), true
		}
		return ok
	}
	known := metav1.LabelSelector{MatchLabels: map[string]string{}}
	for _, label := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if readable(label) {
			known.MatchLabels[label] = selector.MatchLabels[label]
		}
	}
	known.MatchExpressions = slices.DeleteFunc(slices.Clone(selector.MatchExpressions), func(r metav1.LabelSelectorRequirement) bool { return !readable(r.Key) })
	if t.Namespace != "" && (subject || !namesNamespace) {
		place = model.And(model.InNamespace(t.Namespace), place)
	}
	labels := t.Selector(path, &known, func(label string) model.Key { key, _ := lookUp(label); return key })
	return model.And(append(doubts, labels, place, t.Unread(path))...)
}

// rules returns a rule for each entry of ports, since each may have conditions of its own.
func (t translation) rules(path string, d model.Direction, action model.Action, written rule) []model.Rule {
	base := t.Rule(path, "", action)
	peers := t.peers(path+[2]string{".from", ".to"}[d], written)
	var rules []model.Rule
	for i, entry := range written.Ports {
		rules = append(rules, t.ports(source.Item(path+".toPorts", i), base, entry))
	}
	for i, entry := range written.ICMPs {
		for j, field := range entry.Fields {
			rules = append(rules, t.icmp(source.Item(source.Item(path+".icmps", i)+".fields", j), base, field))
		}
	}
	// A rule that names ports and no peers is for every peer. One that names nothing allows nothing.
	namesPeers := written.Endpoints != nil || written.Entities != nil || written.CIDRs != nil || written.CIDRSets != nil || written.FQDNs != nil
	peer := model.Or(peers...)
	if !namesPeers && (len(rules) > 0 || t.HasUnread(path)) {
		peer = model.And()
	}
	if len(rules) == 0 {
		rules = []model.Rule{base}
	}
	unread := t.Unread(path)
	for i := range rules {
		rules[i].Peer, rules[i].Local = peer, model.And(rules[i].Local, unread)
	}
	return rules
}

func (t translation) peers(prefix string, written rule) []model.Expr {
	var peers []model.Expr
	for i := range written.Endpoints {
		peers = append(peers, t.endpoints(source.Item(prefix+"Endpoints", i), &written.Endpoints[i], false))
	}
	for i, name := range written.Entities {
		peers = append(peers, t.entity(source.Item(prefix+"Entities", i), name, written.Entities))
	}
	if len(written.CIDRs) > 0 {
		peers = append(peers, t.Within(t.Blocks(prefix+"CIDR", written.CIDRs)...))
	}
	for i, set := range written.CIDRSets {
		peers = append(peers, t.cidrSet(source.Item(prefix+"CIDRSet", i), set))
	}
	for _, name := range written.FQDNs {
		pattern := cmp.Or(name.MatchName, name.MatchPattern)
		if pattern == "*" {
			pattern = "**"
		}
		peers = append(peers, model.Named(pattern))
	}
	return peers
}

func (t translation) entity(path, name string, all []string) model.Expr {
	switch name {
	case "all":
		return model.And()
	case "world":
		return model.At(model.Outside)
	case "world-ipv4", "world-ipv6":
		return model.And(model.At(model.Outside), model.Family(name == "world-ipv6"))
	case "cluster":
		return model.Not(model.At(model.Outside))
	case "host", "remote-node":
		if slices.Contains(all, "host") && slices.Contains(all, "remote-node") {
			return model.At(model.HostNetwork)
		}
		return model.And(model.At(model.HostNetwork), model.Unknown(path+" is "+name+", which depends on the pod's node"))
	case "kube-apiserver":
		return model.And(model.Not(model.At(model.PodNetwork)), model.Unknown(path+" is kube-apiserver, whose addresses are not modelled"))
	case "none", "health", "ingress", "init", "unmanaged": // None of these is a running, managed pod.
		return model.Or()
	}
	return t.Unknown(path, "is the entity "+name+", which is not modelled")
}

func (t translation) cidrSet(path string, set cidrSet) model.Expr {
	group, found := t.cidrGroups[set.GroupRef]
	switch {
	case set.GroupRef == "" && set.CIDR == "" && t.HasUnread(path):
		return model.And(model.At(model.Outside), t.Unread(path))
	case set.GroupRef == "":
		return model.And(t.IPBlock(path, set.IPBlock), t.Unread(path))
	case !found:
		return model.And(model.At(model.Outside), t.Unknown(path+".cidrGroupRef", "names the CiliumCIDRGroup "+set.GroupRef+", which is not in the files or not understood"))
	}
	group = slices.Clone(group)
	for _, except := range t.Blocks(path+".except", set.Except) {
		for i := range group {
			group[i].Except = append(group[i].Except, except.CIDR)
		}
	}
	return t.Within(group...)
}
