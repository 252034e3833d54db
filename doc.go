// Package joinery is the shared vocabulary of a Go SDK for everything between
// "a pod is pending" and "a node is Ready".
//
// The work is done by packages that can each be imported alone:
//
//   - discovery finds what a new node must know about a cluster.
//   - instancetype chooses the machine.
//   - placement chooses the zone and the subnet.
//   - bootstrap renders the user data, and issues join tokens; bootstrap/capi renders Cluster API worker pools.
//   - network plans, checks and applies a VPC's rules and routes; network/nsx does routable pods on NSX.
//   - proxy gives every program on a node the same proxy behaviour; proxy/kkp reads and writes Kubermatic's objects.
//   - cni renders and evaluates network policies; cni/tanzu renders Tanzu clusters.
//   - ibmcloud talks to IBM Cloud VPC, and ibmcloud/ibmsim simulates it.
//
// They meet here, so that one's result is another's input with no converter in
// between: a [Cluster], a [Subnet], a [Price], a node's [KubeletResources], a user's [File].
// Every check returns all of its problems at once, as a [Report].
//
// This package uses only the standard library. Its types are plain values,
// safe for concurrent use as long as nobody writes to them.
package joinery
