// Package joinery is the shared vocabulary of a Go SDK for everything between
// "a pod is pending" and "a node is Ready".
//
// The work is done by packages that can each be imported alone:
//
//   - discovery finds what a new node must know about a cluster.
//   - instancetype chooses the machine.
//   - placement chooses the zone and the subnet.
//   - bootstrap renders the user data, and issues join tokens.
//   - ibmcloud talks to IBM Cloud VPC, and ibmcloud/ibmsim simulates it.
//
// They meet here, so that one's result is another's input with no converter in
// between: a [Cluster], a [Subnet], a [Price], a node's [KubeletResources].
// Every check returns all of its problems at once, as a [Report].
//
// This package uses only the standard library. Its types are plain values,
// safe for concurrent use as long as nobody writes to them.
package joinery
