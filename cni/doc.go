// Package cni writes a network policy once for Antrea, Calico, Cilium and Kubernetes, and says what policies do.
//
// An [Intent] is the policy. [Render] turns it into one CNI's objects, or refuses where that CNI cannot say
// exactly the same. [VCenterPreset] is a ready-made intent.
//
// [Read] reads anyone's manifests into a [Network], which answers [Network.Check], [Network.Matrix] and
// [Network.Lint]; [Diff] compares two. Verdicts come from a model of each CNI, not from its data plane.
//
// [RenderEgress] and [RenderAttachment] write Antrea's Egress and Multus's networks. [Capabilities] and [MTU]
// answer what a CNI release can do.
//
// Functions do not change their arguments. The package's types are plain values, which are safe for concurrent
// use as long as nobody changes them.
package cni
