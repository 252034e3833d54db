package cni

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/joinery/joinery/cni/internal/model"
	"github.com/joinery/joinery/internal/suggest"
)

// end is one end of a flow as the user named it: pods, or else something outside them.
type end struct {
	pods []model.Pod
	addr netip.Addr
	fqdn string
	node bool
}

func (n *Network) endpoints(e end, ipv6 bool) []*model.Endpoint {
	if len(e.pods) == 0 {
		id := &model.Identity{}
		if e.node {
			id.Place = model.HostNetwork
		}
		return []*model.Endpoint{{Identity: id, IPv6: ipv6, Addr: e.addr, FQDN: e.fqdn}}
	}
	var endpoints []*model.Endpoint
	for _, pod := range n.lens.Distinct(e.pods, ipv6) {
		endpoints = append(endpoints, n.inventory.Endpoint(pod, ipv6))
	}
	return endpoints
}

func (n *Network) resolve(text string) (end, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return n.resolveAddr(addr.Unmap().WithZone(""))
	}
	if _, err := netip.ParsePrefix(text); err == nil {
		return end{}, fmt.Errorf("%s is a range; give one address", text)
	}
	if namespace, name, _ := strings.Cut(text, "/"); name != "" {
		return n.resolveName(namespace, name)
	}
	name, address, resolved := strings.Cut(strings.ToLower(text), "=")
	name = strings.TrimSuffix(name, ".")
	addr, err := netip.ParseAddr(address)
	looksLikeHost := strings.Contains(name, ".") && strings.Trim(name, "0123456789.") != "" && len(validation.IsDNS1123Subdomain(name)) == 0
	if !looksLikeHost || resolved && err != nil {
		return end{}, fmt.Errorf("%q is not namespace/name, an address, a host name or name=address", text)
	}
	return end{addr: addr, fqdn: name}, nil
}

func (n *Network) resolveAddr(addr netip.Addr) (end, error) {
	if service, found := n.inventory.Services[addr]; found {
		return end{}, fmt.Errorf("%s is the Service %s, and policies see the pod behind it; name that pod and its port", addr, service)
	}
	e := end{addr: addr, node: slices.Contains(n.inventory.NodeAddrs, addr)}
	for _, w := range n.inventory.Workloads {
		for _, pod := range w.Pods {
			switch {
			case !slices.Contains(pod.Addrs, addr):
			case pod.Place == model.HostNetwork:
				e.node = true
			default:
				e.pods = append(e.pods, pod)
			}
		}
	}
	if len(e.pods) == 0 && !e.node && slices.ContainsFunc(n.inventory.PodCIDRs, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return end{}, fmt.Errorf("%s is in the pod range, but no pod in the files has it; name the workload", addr)
	}
	return e, nil
}

func (n *Network) resolveName(namespace, name string) (end, error) {
	name, kind, _ := strings.Cut(strings.TrimSuffix(name, "]"), "[")
	all := n.inventory.Workloads
	first, _ := slices.BinarySearchFunc(all, namespace, func(w *model.Workload, namespace string) int { return cmp.Compare(w.Namespace, namespace) })
	inNamespace := all[first:]
	if last := slices.IndexFunc(inNamespace, func(w *model.Workload) bool { return w.Namespace != namespace }); last >= 0 {
		inNamespace = inNamespace[:last]
	}
	var e end
	for _, w := range inNamespace {
		if w.Name == name && (kind == "" || kind == w.Kind) {
			e.pods = append(e.pods, w.Pods...)
		}
	}
	if len(e.pods) > 0 {
		return e, nil
	}
	for _, w := range inNamespace {
		for _, pod := range w.Pods {
			if pod.Name == name || slices.Contains(pod.Owners, name) {
				e.pods = append(e.pods, pod)
			}
		}
	}
	if len(e.pods) > 0 {
		return e, nil
	}
	var known []string
	for _, w := range all {
		known = append(known, w.Namespace+"/"+w.Name)
	}
	return e, fmt.Errorf("the files have no pod or workload %s/%s; %s", namespace, name, suggest.Fix(namespace+"/"+name, known))
}
