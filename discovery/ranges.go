package discovery

import (
	"net/netip"
	"strings"
)

func (r *resolver) ranges() {
	read := func(field *[]netip.Prefix, name, list string) {
		for text := range strings.SplitSeq(list, ",") {
			if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
				*field, r.cluster.Sources[name] = append(*field, prefix.Masked()), configMapSource(kubeadmConfig)
			}
		}
		if len(*field) == 0 {
			r.report.AddWarning("discovery.cidr-unknown", name, "no range was found in "+kubeadmConfig,
				r.fixFor("check overlaps and proxy settings by hand", "configmaps"))
		}
	}
	read(&r.cluster.PodCIDRs, "podCIDRs", r.kubeadm.Networking.PodSubnet)
	read(&r.cluster.ServiceCIDRs, "serviceCIDRs", r.kubeadm.Networking.ServiceSubnet)
}
