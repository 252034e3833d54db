// Package v1alpha1 is the provider's API: the IBMNodeClass kind, and the labels and annotations that the provider sets.
//
// +kubebuilder:object:generate=true
// +groupName=karpenter.ibm.sh
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API's names.
const (
	Group   = "karpenter.ibm.sh"
	Version = "v1alpha1"
	Kind    = "IBMNodeClass"
)

// Labels that every node gets, and that a NodePool or a pod can require.
const (
	// LabelInstanceFamily is such as "bx2", and LabelInstanceSize such as "4x16".
	LabelInstanceFamily = Group + "/instance-family"
	LabelInstanceSize   = Group + "/instance-size"
	LabelInstanceCPU    = Group + "/instance-cpu"
	// LabelInstanceMemory is in GiB.
	LabelInstanceMemory   = Group + "/instance-memory"
	LabelInstanceGPUCount = Group + "/instance-gpu-count"
)

// Annotations that record on a NodeClaim how it was launched.
const (
	AnnotationVPC            = Group + "/vpc-id"
	AnnotationSubnet         = Group + "/subnet-id"
	AnnotationSecurityGroups = Group + "/security-group-ids"
	AnnotationHourlyPrice    = Group + "/hourly-price"
	AnnotationHash           = Group + "/nodeclass-hash"
	AnnotationHashVersion    = Group + "/nodeclass-hash-version"
)

// AddToScheme registers the API's types.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: Group, Version: Version}
	scheme.AddKnownTypes(version, &IBMNodeClass{}, &IBMNodeClassList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
