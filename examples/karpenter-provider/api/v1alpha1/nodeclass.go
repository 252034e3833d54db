package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IBMNodeClass says where and how nodes are launched in IBM Cloud VPC.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=ibmnodeclasses,scope=Cluster,categories=karpenter,shortName=ibmnc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Region",type=string,JSONPath=`.spec.region`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Problem",type=string,JSONPath=`.status.conditions[?(@.status=="False")].message`
type IBMNodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   IBMNodeClassSpec   `json:"spec"`
	Status IBMNodeClassStatus `json:"status,omitempty"`
}

// IBMNodeClassList is a list of IBMNodeClass.
//
// +kubebuilder:object:root=true
type IBMNodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []IBMNodeClass `json:"items"`
}
