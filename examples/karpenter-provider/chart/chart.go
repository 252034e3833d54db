// Package chart embeds the manifests that install the provider, so that the demo and the tests run under the same RBAC.
package chart

import _ "embed"

// CRD defines IBMNodeClass.
//
//go:embed crds/karpenter.ibm.sh_ibmnodeclasses.yaml
var CRD string

// RBAC is the service account "karpenter" in the namespace "karpenter", and all that it and joining nodes may do.
//
//go:embed files/rbac.yaml
var RBAC string
