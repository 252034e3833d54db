// Package nsx gives pods routable addresses on VMware NSX, with one Tier-1
// static route for each node's pod range.
//
// [Routes], [Gateway.Plan], [Gateway.PlanCleanup] and [Gateway.Check] are pure functions over a [Cluster]
// and a [Gateway]. A [Client] reads the gateway and applies a [Plan]. [Read] takes
// the cluster and the connection from a Tanzu cluster configuration and kubectl's output.
//
// Routes have the IDs and tags that the vSphere cloud provider gives its own, so
// either can look after the other's. Ownership is the cluster's exact name in a tag.
//
// Every type but Client is a plain value, safe for concurrent reads.
package nsx
