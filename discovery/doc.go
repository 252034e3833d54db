// Package discovery finds what a new node must know about a cluster: where its
// API server is, whom to trust, its version, DNS, address ranges, container
// runtime and pod network.
//
// [Discover] asks a live cluster, with a number of requests that does not grow
// with the cluster. [Read] reads a saved `kubectl get -o yaml`
// or kubeadm's configuration files. All say which object each value came from, and
// report what they could not find rather than assume it. [Save] and [ReadSaved] store the result.
//
// No discovered address is ever contacted.
package discovery
