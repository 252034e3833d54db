package discovery

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

func (r *resolver) ranges() {
	r.podRanges()
	r.serviceRanges()
	for _, pods := range r.cluster.PodCIDRs {
		for _, services := range r.cluster.ServiceCIDRs {
			// A warning, since such a cluster works until a pod is given an address in the overlap.
			if pods.Overlaps(services) {
				r.report.AddWarning("discovery.cidr-overlap", "podCIDRs", fmt.Sprintf("pod range %s overlaps service range %s", pods, services),
					"move or narrow one of them; Services are unreachable from a node whose pods have the same addresses")
			}
		}
	}
}

func (r *resolver) podRanges() {
	const name = "podCIDRs"
	c := &r.cluster
	if r.overrideRanges(&c.PodCIDRs, name, r.options.PodCIDRs) {
		return
	}
	r.firstRanges(&c.PodCIDRs, name,
		from(r.kubeadm.value.Networking.PodSubnet, r.kubeadm.source),
		r.componentFlag("kube-controller-manager", "cluster-cidr"),
		r.rancherFlag("cluster-cidr"),
		from(r.kubeProxy.value.ClusterCIDR, r.kubeProxy.source))
	// A CNI that hands out addresses itself need not keep to the cluster's range.
	for _, list := range r.cniRanges {
		r.addRanges(&c.PodCIDRs, name, list)
	}
	r.rancherDefault(&c.PodCIDRs, name, "10.42.0.0/16", override("PodCIDRs", "pod-cidr"))
	if len(c.PodCIDRs) == 0 {
		r.report.AddWarning("discovery.cidr-unknown", name, "no pod range is set for kubeadm, the controller manager, kube-proxy or the CNI",
			r.fixFor(override("PodCIDRs", "pod-cidr"), "ConfigMap "+kubeadmConfig, kubeadmConfig, kubeProxyConfig, "pods", "ippools"))
	}
}

func (r *resolver) serviceRanges() {
	const name = "serviceCIDRs"
	c := &r.cluster
	if r.overrideRanges(&c.ServiceCIDRs, name, r.options.ServiceCIDRs) {
		return
	}
	// The one called "kubernetes" is the API server's own, and goes first.
	order := func(object serviceCIDR) string {
		if object.Name == "kubernetes" {
			return ""
		}
		return object.Name
	}
	slices.SortFunc(r.serviceCIDRs, func(a, b serviceCIDR) int { return cmp.Compare(order(a), order(b)) })
	for _, object := range r.serviceCIDRs {
		r.addRanges(&c.ServiceCIDRs, name, from(strings.Join(object.Spec.CIDRs, ","), "ServiceCIDR "+object.Name))
	}
	r.firstRanges(&c.ServiceCIDRs, name,
		r.componentFlag("kube-apiserver", "service-cluster-ip-range"),
		from(r.kubeadm.value.Networking.ServiceSubnet, r.kubeadm.source),
		r.rancherFlag("service-cidr"))
	r.rancherDefault(&c.ServiceCIDRs, name, "10.43.0.0/16", override("ServiceCIDRs", "service-cidr"))
	if len(c.ServiceCIDRs) == 0 {
		r.report.AddWarning("discovery.cidr-unknown", name, "no service range is in a ServiceCIDR, or set for kubeadm or the API server",
			r.fixFor(override("ServiceCIDRs", "service-cidr"), "the ServiceCIDRs or ConfigMap "+kubeadmConfig, "servicecidrs", kubeadmConfig, "pods"))
	}
}

func (r *resolver) overrideRanges(field *[]netip.Prefix, name string, prefixes []netip.Prefix) bool {
	for _, prefix := range prefixes {
		if prefix.IsValid() {
			r.addRanges(field, name, from(prefix.String(), sourceOverride))
		} else {
			r.malformed(sourceOverride, name+" has an empty range")
		}
	}
	return len(prefixes) > 0
}

// rancherDefault applies only when the server's whole command line was seen.
func (r *resolver) rancherDefault(field *[]netip.Prefix, name, prefix, fix string) {
	if len(*field) == 0 && r.rancherArgs.source != "" {
		r.addRanges(field, name, from(prefix, r.useDefault(name, prefix, string(r.cluster.Distribution), fix)))
	}
}

func (r *resolver) firstRanges(field *[]netip.Prefix, name string, lists ...sourced[string]) {
	for _, list := range lists {
		if len(*field) == 0 {
			r.addRanges(field, name, list)
		}
	}
}

// addRanges adds the ranges that the field does not cover yet.
func (r *resolver) addRanges(field *[]netip.Prefix, name string, list sourced[string]) {
	for _, text := range splitList(list.value) {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			r.malformed(list.source, fmt.Sprintf("%q is not a range such as 10.244.0.0/16", text))
			continue
		}
		if !slices.ContainsFunc(*field, func(p netip.Prefix) bool { return p.Bits() <= prefix.Bits() && p.Contains(prefix.Addr()) }) {
			*field = append(*field, prefix.Masked())
			r.credit(name, list.source)
		}
	}
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}
