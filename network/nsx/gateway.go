package nsx

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/joinery/joinery"
)

// Gateway is a Tier-1 gateway as it was when read.
type Gateway struct {
	// Path is its inventory path, such as "/infra/tier-1s/pods".
	Path string
	// Tier0Path is empty if it is linked to no Tier-0 gateway.
	Tier0Path string
	// Advertisements are its route advertisement types, such as "TIER1_STATIC_ROUTES".
	Advertisements []string
	Segments       []Segment
	// DHCPServers are the DHCP profiles of the gateway and of its segments.
	DHCPServers []DHCPServer
	Routes      []Route
}

// Segment is a network that is connected to a gateway.
type Segment struct {
	Path    string
	Subnets []netip.Prefix
}

// DHCPServer is a DHCP profile with its "Server IP Address" values.
type DHCPServer struct {
	Path      string
	Addresses []netip.Prefix
}

// checkGateway finds what would keep correct routes from working.
func checkGateway(cluster Cluster, wanted []Route, gateway Gateway) (report joinery.Report) {
	if gateway.Tier0Path == "" {
		report.AddError("nsx.no-tier0", gateway.Path, "is linked to no Tier-0 gateway, so nothing outside it learns the pods' routes",
			"link it to the Tier-0 gateway that the other clusters' gateways use")
	}
	for _, needed := range []struct{ kind, label string }{
		{"TIER1_STATIC_ROUTES", "All Static Routes"}, {"TIER1_NAT", "All NAT IP's"}, {"TIER1_CONNECTED", "All Connected Segments & Service Ports"},
	} {
		if !slices.Contains(gateway.Advertisements, needed.kind) {
			report.AddError("nsx.advertisement-off", gateway.Path, "does not advertise "+needed.kind, fmt.Sprintf("under Route Advertisement, turn on %q", needed.label))
		}
	}

	podRanges := slices.Clone(cluster.PodCIDRs)
	hasNodes := make([]bool, len(gateway.Segments))
	for _, route := range wanted {
		if len(cluster.PodCIDRs) == 0 {
			podRanges = append(podRanges, route.Network)
		}
		if i := slices.IndexFunc(gateway.Segments, func(s Segment) bool { return contains(s.Subnets, route.NextHops[0]) }); i >= 0 {
			hasNodes[i] = true
			continue
		}
		report.AddError("nsx.node-off-gateway", "Node "+route.Node, fmt.Sprintf("its address %s is on no segment of %s", route.NextHops[0], gateway.Path),
			"connect the nodes' segment to this gateway, or name the gateway that it is connected to")
	}

	for i, segment := range gateway.Segments {
		if subnet, pods, found := overlap(segment.Subnets, podRanges); found {
			report.AddError("nsx.segment-in-pod-range", segment.Path, fmt.Sprintf("its subnet %s overlaps the pods' range %s", subnet, pods), "give them separate ranges")
		}
		for _, server := range gateway.DHCPServers {
			if subnet, address, found := overlap(segment.Subnets, server.Addresses); found && hasNodes[i] {
				report.AddError("nsx.dhcp-overlap", segment.Path, fmt.Sprintf("the nodes' subnet %s overlaps %s, the server address of %s", subnet, address, server.Path),
					"give the DHCP profile a server address outside the segment")
			}
		}
	}
	for _, server := range gateway.DHCPServers {
		if address, pods, found := overlap(server.Addresses, podRanges); found {
			report.AddWarning("nsx.dhcp-in-pod-range", server.Path, fmt.Sprintf("its server address %s is in the pods' range %s, so a pod may be given it", address, pods),
				"give the DHCP profile a server address outside that range")
		}
	}
	return report
}

func overlap(these, those []netip.Prefix) (this, that netip.Prefix, found bool) {
	for _, this := range these {
		if i := slices.IndexFunc(those, this.Overlaps); i >= 0 {
			return this, those[i], true
		}
	}
	return this, that, false
}
