package nsx

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// Route is a static route of a Tier-1 gateway.
type Route struct {
	ID          string       `json:"id"`
	DisplayName string       `json:"displayName"`
	Network     netip.Prefix `json:"network"`
	NextHops    []netip.Addr `json:"nextHops"`
	// Cluster and Node are the route's ownership tags, if it has them.
	Cluster string `json:"cluster"`
	Node    string `json:"node"`
	// Protection is NSX's word for whether the caller may change the route, such as "REQUIRE_OVERRIDE".
	Protection string `json:"protection,omitempty"`

	// otherTags are written back when the route is corrected.
	otherTags []tag
}

const maxDisplayName = 255

// Routes returns the routes that the cluster needs, sorted by network.
// A node that has no pod range yet gets a warning and no route.
func Routes(cluster Cluster) ([]Route, joinery.Report) {
	var report joinery.Report
	checkName(cluster, &report)
	if len(cluster.Nodes) == 0 {
		report.AddError("nsx.no-nodes", "nodes", "the cluster has no nodes", "add the output of `kubectl get nodes -o yaml`")
	}
	if len(cluster.PodCIDRs) == 0 {
		report.AddWarning("nsx.pod-cidr-unknown", "podCIDRs", "the routable range is not given, so nothing is held against it", "set CLUSTER_CIDR or --pod-cidr")
	}

	routes := []Route{}
	for _, node := range cluster.Nodes {
		if len(node.PodCIDRs) == 0 {
			report.AddWarning("nsx.node-without-range", "Node "+node.Name, "has no pod range, so it gets no route",
				"wait for the controller manager to give it one, and check --allocate-node-cidrs if it does not")
		}
		for _, network := range node.PodCIDRs {
			if route, ok := routeTo(cluster, node, network.Masked(), &report); ok {
				routes = append(routes, route)
			}
		}
	}
	slices.SortFunc(routes, compareRoutes)

	// Sorted ranges nest, so it is enough to remember the last outermost one.
	var outer Route
	for _, route := range routes {
		if !outer.Network.Overlaps(route.Network) {
			outer = route
			continue
		}
		report.AddError("nsx.node-ranges-overlap", "Node "+route.Node,
			fmt.Sprintf("its pod range %s overlaps %s of node %s", route.Network, outer.Network, outer.Node), "give the nodes of one cluster, saved at one time")
	}
	return routes, report
}

func checkName(cluster Cluster, report *joinery.Report) {
	switch {
	case strings.TrimSpace(cluster.Name) == "":
		report.AddError("nsx.cluster-name", "name", "the cluster has no name, which is what marks its routes", "set CLUSTER_NAME or --cluster")
	case strings.ContainsAny(cluster.Name, "<>${}"):
		report.AddError("nsx.cluster-name", "name", fmt.Sprintf("%q is a placeholder", cluster.Name), "set CLUSTER_NAME or --cluster to the cluster's name")
	case cluster.Name == defaultClusterName && len(cluster.PodCIDRs) == 0:
		report.AddError("nsx.cluster-name", "name", `"kubernetes" is the cloud provider's default name, which other clusters on the gateway may have too`,
			"give this cluster's range as well, with CLUSTER_CIDR or --pod-cidr")
	}
}

func routeTo(cluster Cluster, node Node, network netip.Prefix, report *joinery.Report) (Route, bool) {
	path := "Node " + node.Name
	hop := slices.IndexFunc(node.Addresses, func(a netip.Addr) bool { return a.BitLen() == network.Addr().BitLen() })
	switch {
	case !network.IsValid() || network.Bits() == 0:
		report.AddError("nsx.range-outside-cluster", path, fmt.Sprintf("%s cannot be one node's pod range", network), "correct the node's podCIDRs")
	case len(cluster.PodCIDRs) > 0 && !covers(cluster.PodCIDRs, network):
		report.AddError("nsx.range-outside-cluster", path, fmt.Sprintf("its pod range %s is outside the routable range %v", network, cluster.PodCIDRs),
			"correct CLUSTER_CIDR, or check that the nodes are this cluster's")
	case hop < 0:
		report.AddError("nsx.node-without-address", path, fmt.Sprintf("has no address of the same family as %s to be the next hop", network),
			"wait for the cloud provider to give the node its addresses")
	case network.Contains(node.Addresses[hop]) || contains(cluster.PodCIDRs, node.Addresses[hop]):
		report.AddError("nsx.node-in-pod-range", path, fmt.Sprintf("its address %s is inside the pods' range", node.Addresses[hop]),
			"give the nodes' segment and the pods separate ranges")
	default:
		name := []rune(cluster.Name + "_" + node.Name + "_" + network.String())
		return Route{
			ID:          strings.ReplaceAll(cmp.Or(node.UID, cluster.Name+"_"+node.Name)+"_"+network.String(), "/", "_"),
			DisplayName: string(name[:min(len(name), maxDisplayName)]),
			Network:     network, NextHops: []netip.Addr{node.Addresses[hop]}, Cluster: cluster.Name, Node: node.Name,
		}, true
	}
	return Route{}, false
}

func compareRoutes(a, b Route) int {
	return cmp.Or(a.Network.Addr().Compare(b.Network.Addr()), cmp.Compare(a.Network.Bits(), b.Network.Bits()), cmp.Compare(a.ID, b.ID))
}

func (r Route) path() string { return "route " + cmp.Or(r.DisplayName, r.ID) }

func (r Route) owner() string {
	if r.Cluster == "" {
		return "no cluster"
	}
	return fmt.Sprintf("cluster %q", r.Cluster)
}
