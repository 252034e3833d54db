package preflight

import (
	"net/netip"
	"net/url"
	"slices"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/network"
)

const subnetLeftOut = " (so the subnet gets no new node)"

// CheckNetwork asks of each of the node's subnets whether a node could join from it, and returns the IDs of those
// that are not ruled out. A subnet's problem is an error only if no subnet is left.
func CheckNetwork(input Input) (usable []string, report joinery.Report) {
	apiServer := apiServerAddress(input.Cluster)
	report = append(network.CheckAddresses(input.Network.Subnets, input.Cluster, apiServer.Addr()), checkSpoofing(input)...)

	peers := idsOf(input.Node.Subnets)
	var bySubnet joinery.Report
	for _, subnet := range input.Node.Subnets {
		node := network.Node{Subnet: subnet.ID, SecurityGroups: input.Node.SecurityGroups, PeerSubnets: peers}
		findings := append(input.Network.CheckNode(node, input.Cluster, apiServer), checkEgress(input, node, subnet.Name)...)
		findings = input.Waivers.Apply(findings)
		if !findings.HasErrors() {
			usable = append(usable, subnet.ID)
		}
		bySubnet = append(bySubnet, findings...)
	}
	for _, finding := range bySubnet {
		if finding.Severity == joinery.SeverityError && len(usable) > 0 {
			finding.Severity = joinery.SeverityWarning
			finding.Message += subnetLeftOut
		}
		if !slices.Contains(report, finding) {
			report = append(report, finding)
		}
	}
	return usable, input.Waivers.Apply(report)
}

// apiServerAddress returns the address that nodes will dial. A name gives none, since what it leads to in their DNS
// cannot be known here, and the check then reports the way as unknown.
func apiServerAddress(cluster joinery.Cluster) netip.AddrPort {
	if len(cluster.APIServerEndpoints) == 0 {
		return netip.AddrPort{}
	}
	endpoint, err := url.Parse(cluster.APIServerEndpoints[0])
	if err != nil {
		return netip.AddrPort{}
	}
	if address, err := netip.ParseAddr(endpoint.Hostname()); err == nil && endpoint.Port() == "" {
		return netip.AddrPortFrom(address, 443)
	}
	address, _ := netip.ParseAddrPort(endpoint.Host)
	return address
}
