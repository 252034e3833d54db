// Package tanzu turns a Tanzu Kubernetes Grid cluster configuration into the objects
// that choose the cluster's CNI and create it, checked and in the order to apply them.
//
// [RenderFiles] does it all. To change something on the way, call [Read] and then
// [Render]; or fill in a [Config] yourself.
//
// Every function is pure, and every type is a plain value that goroutines may share
// while none writes to it. The objects have been checked against the public schemas,
// and never against vSphere.
package tanzu
