// Package tanzu turns a Tanzu Kubernetes Grid cluster configuration into the objects
// that choose the cluster's CNI and create it, checked and in the order to apply them.
//
// [Read] turns a flat configuration into a [Config], which you may also fill in yourself, and [Render]
// turns that into objects. [ReadObjects] checks and orders objects that are already written.
//
// Every function is pure, and every type is a plain value that goroutines may share
// while none writes to it. The objects have been checked against the public schemas,
// and never against vSphere.
package tanzu
