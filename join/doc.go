// Package join is the cluster's side of a node's join: the rights that it needs, its token, the approval of its
// certificates, a gate that holds workloads back until the CNI works, and the diagnosis of a node that is overdue.
//
// It needs client-go, and an [Expected] that says which nodes are yours. Package bootstrap renders the node's side.
package join
