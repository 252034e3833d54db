package discovery

import (
	"cmp"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

type calicoPool struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		CIDR        string   `json:"cidr"`
		IPIPMode    string   `json:"ipipMode"`
		VXLANMode   string   `json:"vxlanMode"`
		Disabled    bool     `json:"disabled"`
		AllowedUses []string `json:"allowedUses"`
	} `json:"spec"`
}

type felixConfiguration struct {
	Spec struct {
		VXLANPort   uint16 `json:"vxlanPort"`
		WireGuard   bool   `json:"wireguardEnabled"`
		WireGuardV6 bool   `json:"wireguardEnabledV6"`
	} `json:"spec"`
}

// calicoMode counts CrossSubnet as a tunnel, which it is between zones.
func calicoMode(ipip, vxlan string) joinery.CNIMode {
	on := func(setting string) bool {
		return setting != "" && !strings.EqualFold(setting, "never") && setting != "off"
	}
	switch {
	case on(vxlan):
		return joinery.ModeVXLAN
	case on(ipip):
		return joinery.ModeIPIP
	}
	return joinery.ModeBGP
}

func (r *resolver) calico(a agent) {
	slices.SortFunc(r.calicoPools, func(a, b calicoPool) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	var unencapsulated string
	for _, pool := range r.calicoPools {
		source, spec := "IPPool "+pool.Metadata.Name, pool.Spec
		if len(spec.AllowedUses) > 0 && !slices.Contains(spec.AllowedUses, "Workload") {
			continue
		}
		// A disabled pool gives out no more addresses, but pods may still hold some.
		r.cniRanges = append(r.cniRanges, from(spec.CIDR, source))
		switch mode := calicoMode(spec.IPIPMode, spec.VXLANMode); {
		case spec.Disabled:
		case mode == joinery.ModeBGP:
			unencapsulated = cmp.Or(unencapsulated, source)
		default:
			r.offerMode(mode, source)
		}
	}
	if unencapsulated != "" {
		r.offerMode(joinery.ModeBGP, unencapsulated)
	}

	// Without the pools, the tunnel addresses that Calico notes on nodes show the mode.
	for _, node := range r.nodes {
		has := func(name string) bool { return node.Annotations["projectcalico.org/"+name] != "" }
		if has("IPv4VXLANTunnelAddr") || has("IPv6VXLANTunnelAddr") {
			r.offerMode(joinery.ModeVXLAN, "Node "+node.Name)
		} else if has("IPv4IPIPTunnelAddr") {
			r.offerMode(joinery.ModeIPIP, "Node "+node.Name)
		}
		if has("WireguardPublicKey") {
			r.offerEncryption(joinery.EncryptionWireGuard, "Node "+node.Name)
		}
	}
	// These only shape the first pool, which may have been changed since.
	if ipip, vxlan := r.env(a, "CALICO_IPV4POOL_IPIP"), r.env(a, "CALICO_IPV4POOL_VXLAN"); ipip+vxlan != "" {
		r.offerMode(calicoMode(ipip, vxlan), daemonSetSource(a.set))
	}
	if len(r.calicoPools) == 0 {
		r.cniRanges = append(r.cniRanges, from(r.env(a, "CALICO_IPV4POOL_CIDR")+","+r.env(a, "CALICO_IPV6POOL_CIDR"), daemonSetSource(a.set)))
	}

	const felix = "FelixConfiguration default"
	if r.cluster.CNI.Mode == joinery.ModeVXLAN {
		r.setTunnelPort(r.felix.Spec.VXLANPort, felix)
	}
	if r.felix.Spec.WireGuard || r.felix.Spec.WireGuardV6 {
		r.offerEncryption(joinery.EncryptionWireGuard, felix)
	}
	r.typha(a)
}

func (r *resolver) typha(a agent) {
	service := r.env(a, "FELIX_TYPHAK8SSERVICENAME")
	if service != "" && service != "none" {
		r.cluster.CNI.Typha, r.cluster.Sources["cni.typha"] = true, daemonSetSource(a.set)
	}
	// The setting may be in a ConfigMap that could not be read.
	for _, s := range r.services {
		if s.Name == "calico-typha" && service == "" {
			r.cluster.CNI.Typha, r.cluster.Sources["cni.typha"] = true, "Service kube-system/"+s.Name
		}
	}
}

// env returns a variable of the agent's containers, following a reference to its ConfigMap.
func (r *resolver) env(a agent, name string) string {
	for _, container := range a.set.Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			switch {
			case variable.Name != name:
			case variable.ValueFrom != nil && variable.ValueFrom.ConfigMapKeyRef != nil:
				ref := variable.ValueFrom.ConfigMapKeyRef
				return r.configMaps[a.set.Namespace+"/"+ref.Name][ref.Key]
			default:
				return variable.Value
			}
		}
	}
	return ""
}
