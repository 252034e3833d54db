package cni

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// Underlay is the network between nodes.
type Underlay struct {
	// MTU is that of the nodes' interfaces. Zero means 1500.
	MTU  int
	IPv6 bool
	// Encryption is empty, "wireguard" or "ipsec".
	Encryption string
}

// MTU returns the largest MTU that pods can have without their packets being fragmented between nodes.
func MTU(cni joinery.CNI, underlay Underlay) (int, error) {
	// Bytes of overhead on an IPv4 and an IPv6 underlay.
	type overhead [2]int
	const unusable = -1
	udpTunnel := overhead{50, 70}
	modes := map[string]map[string]overhead{
		Antrea:  {"native": {}, "geneve": udpTunnel, "vxlan": udpTunnel, "gre": {42, unusable}, "stt": {}},
		Calico:  {"native": {}, "bgp": {}, "vxlan": udpTunnel, "ipip": {20, unusable}},
		Cilium:  {"native": {}, "geneve": udpTunnel, "vxlan": udpTunnel},
		Flannel: {"native": {}, "host-gw": {}, "vxlan": udpTunnel, "ipip": {20, unusable}, "udp": {28, unusable}},
	}[string(cni.Name)]
	family, smallest := 0, 576
	if underlay.IPv6 {
		family, smallest = 1, 1280
	}
	tunnel, known := modes[string(cni.Mode)]
	switch {
	case modes == nil:
		return 0, fmt.Errorf("%q is not antrea, calico, cilium or flannel", cni.Name)
	case !known:
		return 0, fmt.Errorf("%s has no mode %q; it has %s", cni.Name, cni.Mode, strings.Join(slices.Sorted(maps.Keys(modes)), ", "))
	case tunnel[family] == unusable:
		return 0, fmt.Errorf("%s's %s mode needs an IPv4 underlay", cni.Name, cni.Mode)
	}
	used := tunnel[family]
	switch string(cni.Name) + " " + underlay.Encryption {
	case string(cni.Name) + " ":
	case "antrea wireguard", "calico wireguard": // In place of the tunnel.
		used = overhead{60, 80}[family]
	case "flannel wireguard":
		used = 80
	case "cilium wireguard": // Newer releases take 95 where older ones took 80; the larger is safe for both.
		used += 95
	case "cilium ipsec":
		used += 77
	case "antrea ipsec":
		used += 38
	default:
		return 0, fmt.Errorf("%s has no encryption %q", cni.Name, underlay.Encryption)
	}
	mtu := cmp.Or(underlay.MTU, 1500) - used
	if mtu < smallest {
		return 0, fmt.Errorf("%d bytes of overhead leave pods an MTU of %d, below the %d that IP needs", used, mtu, smallest)
	}
	return mtu, nil
}
