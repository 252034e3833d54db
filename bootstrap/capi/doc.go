// Package capi renders Cluster API worker pools for vSphere, Linux and Windows side by side.
//
// [Render] gives each pool a MachineDeployment, a VSphereMachineTemplate and a
// KubeadmConfigTemplate that holds the steps of the pool's own OS and no others.
// [Addons] says which add-ons suit the mix. [Read] takes a pools file or a flat Tanzu configuration.
//
// Every function is pure, and every type is a plain value that goroutines may share while
// none writes to it. The objects have been checked against the real schemas, and never
// against vSphere or Windows.
package capi
