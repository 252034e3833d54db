package network

import (
	"net/netip"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/manifest"
)

// ReadNodes reads the Nodes that `kubectl get nodes -o yaml` prints, for Request.Nodes, and skips other objects.
func ReadNodes(files []joinery.File) ([]NodePods, joinery.Report) {
	docs, report := manifest.ParseFiles(files)
	var nodes []NodePods
	for _, doc := range docs {
		if doc.Kind != "Node" {
			continue
		}
		var node kubeNode
		if err := doc.Decode(&node); err != nil {
			report = append(report, joinery.FindingsOf(err)...)
		} else if pods, found := node.pods(); found {
			nodes = append(nodes, pods)
		} else {
			report.AddWarning("network.node-skipped", doc.Position(), "Node "+doc.Name+" lacks an IPv4 InternalIP or pod range, so no route is planned to it", "give both with --node")
		}
	}
	if report.HasErrors() {
		return nil, report
	}
	return nodes, report
}

type kubeNode struct {
	Spec struct {
		PodCIDR  netip.Prefix   `json:"podCIDR"`
		PodCIDRs []netip.Prefix `json:"podCIDRs"`
	} `json:"spec"`
	Status struct {
		Addresses []struct {
			Type    string `json:"type"`
			Address string `json:"address"`
		} `json:"addresses"`
	} `json:"status"`
}

func (n kubeNode) pods() (_ NodePods, found bool) {
	for _, listed := range n.Status.Addresses {
		address, _ := netip.ParseAddr(listed.Address) // A host name is not IPv4 either.
		for _, cidr := range append(n.Spec.PodCIDRs, n.Spec.PodCIDR) {
			if listed.Type == "InternalIP" && address.Is4() && cidr.Addr().Is4() {
				return NodePods{Address: address, PodCIDR: cidr}, true
			}
		}
	}
	return NodePods{}, false
}
