package network

import (
	"net/netip"
	"slices"

	"github.com/joinery/joinery"
)

// Node is a machine that is yet to be launched, so it may get any address of its subnet. Everything is given by ID.
type Node struct {
	Subnet string
	// SecurityGroups default to the VPC's default group.
	SecurityGroups []string
	// PeerSubnets hold other nodes with the same groups. The node's own subnet always counts.
	PeerSubnets []string
}

func (x *index) nodeEnd(subnetID string, groups []string) *end {
	i := slices.IndexFunc(x.Subnets, func(s joinery.Subnet) bool { return s.ID == subnetID })
	if i < 0 {
		return nil
	}
	for _, vpc := range x.VPCs {
		if len(groups) == 0 && vpc.ID == x.Subnets[i].VPC && vpc.DefaultSecurityGroup != "" {
			groups = []string{vpc.DefaultSecurityGroup}
		}
	}
	return subnetEnd(&x.Subnets[i], groups)
}

// CheckNode says whether a node could join from a subnet. The one error is that it certainly cannot reach the API server.
// Warnings tell of what is in doubt, and of blocked flows that a node can join without: the kubelet's, the CNI's, and those
// to IBM's DNS, time and mirrors. See also [Network.CheckInternet] and [CheckAddresses].
func (n Network) CheckNode(node Node, cluster joinery.Cluster, apiServer netip.AddrPort) joinery.Report {
	x := newIndex(n)
	var report joinery.Report
	self := x.nodeEnd(node.Subnet, node.SecurityGroups)
	if self == nil {
		report.AddWarning("network.flow-unknown", "subnet "+node.Subnet, "the subnet is not in the snapshot", addSubnets)
		return report
	}
	own, peers := []*end{self}, []*end{}
	for _, id := range node.PeerSubnets {
		if peer := x.nodeEnd(id, self.groups); peer != nil && id != node.Subnet {
			peers = append(peers, peer)
		}
	}

	var all flows
	kubelet := service{purpose: "kubelet", traffic: tcp(kubeletPort)}
	if address := apiServer.Addr().Unmap(); address.Is4() && apiServer.Port() != 0 {
		api := x.endAt(single(address), self.subnet.VPC)
		all.add(service{purpose: purposeAPI, traffic: tcp(int(apiServer.Port()))}, own, []*end{api})
		if api.subnet != nil && (api.nic == nil || !api.nic.Frontend) {
			peers = append([]*end{api}, peers...)
		}
	} else {
		report.AddWarning("network.flow-unknown", "apiServer", "the way to the API server cannot be verified, since its endpoint is not an IPv4 address and a port", "")
	}
	for _, s := range append([]service{kubelet}, betweenNodes(cluster.CNI, &report)...) {
		all.add(s, slices.Concat(peers, own), own)
		all.add(s, own, peers)
	}
	all.addIBMServices(own)

	var found obstacles
	for _, f := range all {
		outcomes := x.evaluateFlow(f)
		found.add(f, outcomes, f.purpose == purposeAPI && overall(outcomes) == Denied)
	}
	for _, finding := range found.report() {
		finding.Path = "subnet " + self.name
		report = append(report, finding)
	}
	return report
}

// CheckInternet says whether the node could reach every public address over HTTPS. Unknown means
// that it reaches only some, that a route sends it to an appliance, or that the snapshot lacks something.
func (n Network) CheckInternet(node Node) Decision {
	x := newIndex(n)
	self := x.nodeEnd(node.Subnet, node.SecurityGroups)
	if self == nil {
		return decide([]outcome{missing(LayerGateway, "subnet "+node.Subnet+" is not in the snapshot", addSubnets)})
	}
	return decide(x.evaluateFlow(flow{&service{purpose: purposeRegistries, traffic: tcp(httpsPort)}, self, outsideEnd("", anywhere)}))
}
