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

// IBMNodeClassSpec is what the user asks for. Region, VPC and image are enough.
//
// +kubebuilder:validation:XValidation:rule="!has(self.instanceProfile) || !has(self.instanceRequirements)",message="set instanceProfile or instanceRequirements, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.zone) || self.zone.startsWith(self.region + '-')",message="zone must be in the region, as eu-de-1 is in eu-de"
type IBMNodeClassSpec struct {
	// The IBM Cloud region, such as eu-de.
	// +kubebuilder:validation:Pattern=`^[a-z]{2}-[a-z]+$`
	// +kubebuilder:validation:MaxLength=32
	Region string `json:"region"`

	// The VPC, by ID or name.
	// +kubebuilder:validation:MinLength=1
	VPC string `json:"vpc"`

	// The boot image, by ID or name. Its architecture limits the profiles.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`

	// Security groups, by ID or name. The default is the VPC's default group.
	// +kubebuilder:validation:MaxItems=5
	SecurityGroups []string `json:"securityGroups,omitempty"`

	// Keeps nodes in one zone. The default is every zone that has a subnet.
	// +kubebuilder:validation:MaxLength=40
	Zone string `json:"zone,omitempty"`

	// Keeps nodes in one subnet, by ID or name. The default is every subnet of the VPC.
	Subnet string `json:"subnet,omitempty"`

	// Allows only this profile, such as bx2-4x16.
	InstanceProfile string `json:"instanceProfile,omitempty"`

	// Narrows the profiles that NodePools choose from.
	InstanceRequirements *InstanceRequirements `json:"instanceRequirements,omitempty"`

	// The URL at which nodes reach the API server. The default is the cluster's internal endpoint.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="isURL(self) && url(self).getScheme() == 'https' && !self.contains('<')",message="must be an https URL such as https://10.0.0.4:6443; leave it out to have it discovered"
	APIServerEndpoint string `json:"apiServerEndpoint,omitempty"`

	// A script or cloud-config that runs before the node joins.
	UserData string `json:"userData,omitempty"`
}

// InstanceRequirements narrow the profiles.
type InstanceRequirements struct {
	// The CPU architecture. IBM Cloud VPC has no arm64 profile.
	// +kubebuilder:validation:Enum=amd64;arm64;s390x
	Architecture string `json:"architecture,omitempty"`

	// The fewest vCPUs.
	// +kubebuilder:validation:Minimum=1
	MinimumCPU int32 `json:"minimumCPU,omitempty"`

	// The least memory, in GiB.
	// +kubebuilder:validation:Minimum=1
	MinimumMemory int32 `json:"minimumMemory,omitempty"`

	// The highest price in US dollars an hour, such as "1.00". A profile of unknown price never passes it.
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:XValidation:rule="self.matches('^ *[$]?([0-9]+[.]?[0-9]*|[.][0-9]+) *$')",message="must be a number of US dollars with no comma or sign, such as 1.00"
	MaximumHourlyPrice string `json:"maximumHourlyPrice,omitempty"`
}
