package network

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

const (
	allIsNotAll      = "a rule for `all` or `icmp_tcp_udp` covers only those three protocols"
	ibmWarnsOfIPInIP = "IBM warns that one rule for `ip_in_ip` or `any` can break older clients of the whole VPC, other clusters included"
	useVXLAN         = "switch the CNI to VXLAN (udp/4789 for Calico, with encapsulation Always)"
)

// service is one kind of traffic that a cluster needs.
type service struct {
	purpose string
	traffic Traffic
	// oneWay marks datagrams that are not answered: each node sends its own.
	oneWay bool
}

// cniServices returns what each mode of a CNI sends between nodes. The mode "" has what all its modes share.
func cniServices(name joinery.CNIName) map[joinery.CNIMode][]service {
	overlay := func(traffic Traffic) service { return service{"overlay", traffic, true} }
	bgp, ipip := service{purpose: "bgp", traffic: tcp(179)}, overlay(Traffic{Protocol: IPInIP})
	switch name {
	case joinery.CNICalico:
		return map[joinery.CNIMode][]service{
			"": nil, "bgp": {bgp}, "native": {bgp}, "ipip": {bgp, ipip}, "vxlan": {overlay(udp(4789))},
		}
	case joinery.CNICilium:
		return map[joinery.CNIMode][]service{
			"": {{purpose: "health", traffic: tcp(4240)}}, "vxlan": {overlay(udp(8472))}, "geneve": {overlay(udp(6081))}, "native": nil,
		}
	case joinery.CNIAntrea:
		return map[joinery.CNIMode][]service{
			"":       {{purpose: "antrea", traffic: Traffic{Protocol: TCP, PortMin: 10349, PortMax: 10351}}, {"health", udp(10351), true}},
			"geneve": {overlay(udp(6081))}, "vxlan": {overlay(udp(4789))}, "stt": {overlay(tcp(7471))}, "native": nil,
		}
	case joinery.CNIFlannel, joinery.CNICanal:
		return map[joinery.CNIMode][]service{
			"": nil, "vxlan": {overlay(udp(8472))}, "udp": {overlay(udp(8285))}, "wireguard": {overlay(udp(51820))}, "ipip": {ipip}, "native": nil,
		}
	}
	return nil
}

// betweenNodes returns what is known of a CNI's traffic, and warns if that is not all.
func betweenNodes(cni joinery.CNI, report *joinery.Report) []service {
	modes := cniServices(cni.Name)
	own, known := modes[cni.Mode]
	if !known || cni.Mode == "" {
		report.AddWarning("network.cni-unknown", "cni", fmt.Sprintf("the pod network's traffic between nodes is not covered, since CNI %q in mode %q is not known", cni.Name, cni.Mode),
			"open the ports that its documentation lists")
		own = nil
	}
	services := slices.Concat(own, modes[""])
	for i, s := range services {
		if port := int(cni.TunnelPort); port != 0 && s.purpose == "overlay" && s.traffic.Protocol.hasPorts() {
			services[i].traffic.PortMin, services[i].traffic.PortMax = port, port
		}
	}
	if cni.Typha {
		services = append(services, service{purpose: "typha", traffic: tcp(5473)})
	}
	switch port := map[joinery.CNIName]int{"calico": 51820, "antrea": 51820, "cilium": 51871}[cni.Name]; {
	case cni.Encryption == "" || string(cni.Encryption) == string(cni.Mode):
	case cni.Encryption == joinery.EncryptionWireGuard && port != 0:
		services = append(services, service{"wireguard", udp(port), true})
	default:
		report.AddWarning("network.cni-unknown", "cni", fmt.Sprintf("the traffic of %q encryption between nodes is not covered", cni.Encryption),
			"use WireGuard, which is UDP; IPsec needs rules for ESP, which IBM warns against")
	}
	return services
}

// ParseCNI reads "calico-bgp", "calico-ipip", "calico-vxlan", "cilium", "antrea" or "flannel".
// The last three mean their default overlay, and take another mode in the same way, as in "cilium-native".
// Calico is taken to have Typha, as its operator installs it.
func ParseCNI(text string) (joinery.CNI, error) {
	name, mode, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "-")
	if mode == "" {
		mode = map[string]string{"cilium": "vxlan", "antrea": "geneve", "flannel": "vxlan"}[name]
	}
	modes := cniServices(joinery.CNIName(name))
	if modes == nil {
		return joinery.CNI{}, fmt.Errorf("%q is not one of calico-bgp, calico-ipip, calico-vxlan, cilium, antrea, flannel", text)
	}
	if _, known := modes[joinery.CNIMode(mode)]; !known || mode == "" {
		var valid []string
		for _, mode := range slices.Sorted(maps.Keys(modes))[1:] {
			valid = append(valid, name+"-"+string(mode))
		}
		return joinery.CNI{}, fmt.Errorf("%q needs a mode: %s", text, strings.Join(valid, ", "))
	}
	return joinery.CNI{Name: joinery.CNIName(name), Mode: joinery.CNIMode(mode), Typha: name == "calico"}, nil
}

// Unencapsulated reports whether pods' own addresses cross the VPC, which then needs
// a route to each node's pods, and IP spoofing allowed on each node's interface.
func Unencapsulated(cni joinery.CNI) bool {
	return cni.Mode == joinery.ModeBGP || cni.Mode == joinery.ModeNative
}
