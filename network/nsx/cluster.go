package nsx

import (
	"net/netip"
	"slices"
)

// Cluster is the Kubernetes side of routable pods.
type Cluster struct {
	// Name is the value of the cluster's tag on routes.
	Name string
	// PodCIDRs are the routable ranges, Tanzu's CLUSTER_CIDR.
	PodCIDRs []netip.Prefix
	Nodes    []Node
	// Pods are needed only by Check.
	Pods []Pod
}

// Node is a machine of the cluster, whether control plane or worker.
type Node struct {
	Name, UID string
	PodCIDRs  []netip.Prefix
	// Addresses has the internal addresses before the external ones. The first of a range's family is its next hop.
	Addresses []netip.Addr
}

// Pod is a running pod that is not on its node's network.
type Pod struct {
	Namespace, Name, Node string
	IPs                   []netip.Addr
}

// defaultClusterName is the vSphere cloud provider's name for a cluster that was given none, so many may share it.
const defaultClusterName = "kubernetes"

// covers reports whether one of the ranges holds all of inner.
func covers(ranges []netip.Prefix, inner netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Bits() <= inner.Bits() && p.Contains(inner.Addr()) })
}

func contains(ranges []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(address) })
}

// owns reports whether a route is one of the cluster's pod routes. A route's name plays no part.
func (c Cluster) owns(route Route) bool {
	if route.Cluster != c.Name || route.Node == "" || c.Name == "" {
		return false
	}
	return len(c.PodCIDRs) == 0 || covers(c.PodCIDRs, route.Network)
}
