package v1alpha1

// LoadBalancerIntegration puts nodes into load balancer pools.
type LoadBalancerIntegration struct {
	// Switches it on.
	Enabled bool `json:"enabled,omitempty"`

	// The pools.
	// +kubebuilder:validation:MaxItems=10
	TargetGroups []TargetGroup `json:"targetGroups,omitempty"`

	// Whether a node leaves its pools before it is deleted. The default is true.
	AutoDeregister *bool `json:"autoDeregister,omitempty"`

	// Seconds after which a node that has not joined a pool gets a warning event, and after which
	// the instance of one that has not left is deleted anyway. The default is 300.
	// +kubebuilder:validation:Minimum=30
	// +kubebuilder:validation:Maximum=600
	RegistrationTimeout int32 `json:"registrationTimeout,omitempty"`
}

// TargetGroup is a pool, and how nodes join it.
type TargetGroup struct {
	// The load balancer, by ID or name.
	// +kubebuilder:validation:MinLength=1
	LoadBalancerID string `json:"loadBalancerID"`

	// The pool, by name or ID.
	// +kubebuilder:validation:MinLength=1
	PoolName string `json:"poolName"`

	// The port on the node.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int64 `json:"port"`

	// The member's weight, in a weighted pool of an application load balancer.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Weight *int64 `json:"weight,omitempty"`
}
