// Package network works out what a multi-zone Kubernetes cluster needs from an IBM Cloud VPC, and whether it has it.
//
// A [Network] is a snapshot, from [Read] or from a live account. [Network.Check] says whether one machine
// reaches another and which rule decided, and [Network.CheckNode] whether a node could join from a subnet.
// [Network.Plan] computes the missing security group rules, ACL rules and routes, and [Apply] adds them.
//
// Whatever a snapshot lacks is unknown, never allowed. Only IPv4 is evaluated, since a VPC has nothing else.
// Every type is a plain value that the package only reads, so all are safe for concurrent use.
package network
