package nodeclass

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/network"
)

// checkNetwork asks of each subnet whether a node could join from it. One from which it
// certainly could not gets no new node, and the class is refused only if none is left.
func (r *resolution) checkNetwork(ctx context.Context) (joinery.Report, error) {
	snapshot, err := r.readNetwork(ctx)
	if err != nil {
		return nil, err
	}
	cluster := r.Bootstrap.Cluster
	apiServer := apiServerAddress(cluster)
	report := append(network.CheckAddresses(r.allSubnets, cluster, apiServer.Addr()), snapshot.warnings...)
	if network.Unencapsulated(cluster.CNI) && !r.Spec.AllowIPSpoofing {
		report.AddError("nodeclass.ip-spoofing", "spec.allowIPSpoofing", string(cluster.CNI.Name)+" sends pods' own addresses over the VPC, which drops them unless the interface allows IP spoofing",
			"set it, and add routes to the pod ranges with `joinery network plan`; or give the CNI a VXLAN tunnel")
	}

	var usable []string
	var bySubnet joinery.Report
	for _, subnet := range r.subnets {
		node := network.Node{Subnet: subnet.ID, SecurityGroups: r.Instance.SecurityGroups, PeerSubnets: r.Subnets}
		findings := waive(r.class, append(snapshot.CheckNode(node, cluster, apiServer), r.checkWayOut(snapshot.Network, node, subnet)...))
		if !findings.HasErrors() {
			usable = append(usable, subnet.ID)
		}
		bySubnet = append(bySubnet, findings...)
	}
	r.Placement.Subnets = usable
	for _, finding := range bySubnet {
		if finding.Severity == joinery.SeverityError && len(usable) > 0 {
			finding.Severity, finding.Message = joinery.SeverityWarning, finding.Message+" (so the subnet gets no new node)"
		}
		if !slices.Contains(report, finding) {
			report = append(report, finding)
		}
	}
	return waive(r.class, report), nil
}

// apiServerAddress is the address that nodes will dial. What a name leads to, in their DNS, cannot be known here.
func apiServerAddress(cluster joinery.Cluster) netip.AddrPort {
	endpoint, err := url.Parse(cluster.APIServerEndpoints[0])
	if err != nil {
		return netip.AddrPort{}
	}
	if address, err := netip.ParseAddr(endpoint.Hostname()); err == nil && endpoint.Port() == "" {
		return netip.AddrPortFrom(address, 443)
	}
	address, _ := netip.ParseAddrPort(endpoint.Host) // A name gives none, which the check reports as unknown.
	return address
}

// checkWayOut is certain only of a stock image, which has no kubelet, with no proxy and no mirror.
func (r *resolution) checkWayOut(snapshot network.Network, node network.Node, subnet joinery.Subnet) (report joinery.Report) {
	if r.Bootstrap.Proxy.Enabled() || r.Bootstrap.Mirrors.Kubernetes != "" {
		return nil
	}
	decision := snapshot.CheckInternet(node)
	add := report.AddWarning
	switch {
	case decision.Verdict == network.Allowed:
		return nil
	case decision.Verdict == network.Denied && strings.HasPrefix(r.Image.Name, "ibm-") && r.Spec.Mode() == v1alpha1.BootstrapCloudInit:
		add = report.AddError
	}
	add("nodeclass.no-egress", "subnet "+subnet.Name, "nodes may have no way to fetch the kubelet and images: "+decision.DecidedBy, decision.Fix+"; or set spec.proxy or spec.mirrors")
	return report
}
