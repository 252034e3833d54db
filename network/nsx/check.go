package nsx

import (
	"fmt"
	"net/netip"

	"github.com/joinery/joinery"
)

// Check validates routable pods: the gateway's Tier-0 link and advertisements, the nodes' segment,
// each node's route and each pod's address. It also returns the routes that are right, for [Client.Realized].
func (g Gateway) Check(cluster Cluster) ([]Route, joinery.Report) {
	wanted, report := Routes(cluster)
	incomplete := report.HasErrors()
	report = append(report, checkGateway(cluster, wanted, g)...)
	steps, stale, findings := diff(cluster, wanted, g.Routes)
	report = append(report, findings...)

	const fix = "run `joinery nsx apply`, or see why the vSphere cloud provider has not done so"
	right := []Route{}
	for _, step := range steps {
		switch step.Action {
		case Keep:
			right = append(right, step.Route)
		case Create:
			report.AddError("nsx.route-missing", "Node "+step.Node, fmt.Sprintf("%s has no route for %s through %s", g.Path, step.Network, step.NextHops[0]), fix)
		case Update:
			report.AddError("nsx.route-wrong", step.path(), fmt.Sprintf("should send %s to %s alone, and does not", step.Network, step.NextHops[0]), fix)
		case Delete:
			report.AddError("nsx.route-wrong", step.path(), fmt.Sprintf("sends %s to %v, which is not the node that has that range", step.Network, step.NextHops), fix)
		}
	}
	// A node that was refused above would make its route look stale.
	if !incomplete {
		for _, route := range stale {
			warnStale(route, &report)
		}
	}
	return right, append(report, checkPods(cluster)...)
}

func checkPods(cluster Cluster) (report joinery.Report) {
	if len(cluster.Pods) == 0 {
		report.AddInfo("nsx.pods-unchecked", "pods", "no pod with an address of its own was given", "add the output of `kubectl get pods -A -o yaml`")
	}
	ranges := make(map[string][]netip.Prefix, len(cluster.Nodes))
	for _, node := range cluster.Nodes {
		ranges[node.Name] = node.PodCIDRs
	}
	for _, pod := range cluster.Pods {
		path := "Pod " + pod.Namespace + "/" + pod.Name
		own, known := ranges[pod.Node]
		for _, address := range pod.IPs {
			switch {
			case len(cluster.PodCIDRs) > 0 && !contains(cluster.PodCIDRs, address):
				report.AddError("nsx.pod-not-routable", path, fmt.Sprintf("its address %s is outside the routable range %v", address, cluster.PodCIDRs),
					"correct CLUSTER_CIDR, or recreate the pod if it is older than the range")
			case !known:
				report.AddError("nsx.pod-node-unknown", path, fmt.Sprintf("runs on node %q, which was not given, so its route cannot be checked", pod.Node),
					"give all of the cluster's nodes")
			case !contains(own, address):
				report.AddError("nsx.pod-not-routable", path, fmt.Sprintf("its address %s is outside %v, so no route leads to it on node %s", address, own, pod.Node),
					"have the CNI take addresses from the node's podCIDRs, and recreate the pod")
			}
		}
	}
	return report
}
