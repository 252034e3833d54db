package discovery

import (
	"net/netip"
	"slices"
)

func (r *resolver) dns() {
	c := &r.cluster
	add := func(addresses []netip.Addr, source string) {
		for _, address := range addresses {
			if len(c.DNSIPs) == 0 {
				c.Sources["dnsIPs"] = source
			}
			if !slices.Contains(c.DNSIPs, address) {
				c.DNSIPs = append(c.DNSIPs, address)
			}
		}
	}
	add(r.options.DNSIPs, sourceOverride)
	if len(c.DNSIPs) == 0 {
		add(r.kubelet.ClusterDNS, configMapSource(kubeletConfig))
		for _, service := range r.services {
			if address, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil && (service.Name == "kube-dns" || service.Labels["k8s-app"] == "kube-dns") {
				add([]netip.Addr{address}, "Service kube-system/"+service.Name)
			}
		}
	}
	if len(c.DNSIPs) == 0 {
		r.report.AddError("discovery.dns-unknown", "dnsIPs", "cluster DNS is neither in "+kubeletConfig+" nor a Service labelled k8s-app=kube-dns",
			r.fixFor("set the DNS addresses yourself", "services", "configmaps"))
	}

	r.offer(&c.Domain, "domain", r.options.Domain, sourceOverride)
	r.offer(&c.Domain, "domain", r.kubelet.ClusterDomain, configMapSource(kubeletConfig))
	r.offer(&c.Domain, "domain", r.kubeadm.Networking.DNSDomain, configMapSource(kubeadmConfig))
	if c.Domain == "" {
		r.report.AddError("discovery.domain-unknown", "domain", "the DNS domain is in neither "+kubeletConfig+" nor "+kubeadmConfig,
			r.fixFor("set the domain yourself", "configmaps"))
	}
}
