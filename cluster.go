package joinery

import "net/netip"

// Cluster is what a new node must know about the cluster that it joins.
// A field that could not be found is empty, never a guess.
type Cluster struct {
	// UID is the UID of the kube-system namespace, which identifies the cluster.
	UID string `json:"uid,omitempty"`
	// Version is the API server's version, such as "v1.34.3".
	Version string `json:"version"`
	// APIServerEndpoints are URLs that nodes can use, the preferred one first.
	APIServerEndpoints []string `json:"apiServerEndpoints"`
	// CABundle holds every certificate that may sign the API server's, as PEM.
	CABundle string `json:"caBundle"`
	// DNSIPs are the addresses of cluster DNS.
	DNSIPs []netip.Addr `json:"dnsIPs"`
	// Domain is the cluster's DNS domain, such as "cluster.local".
	Domain       string         `json:"domain"`
	PodCIDRs     []netip.Prefix `json:"podCIDRs"`
	ServiceCIDRs []netip.Prefix `json:"serviceCIDRs"`
	Runtime      Runtime        `json:"runtime"`
	CNI          CNI            `json:"cni"`
	// NodeProviderID is the provider ID of one existing node, so that new nodes can take the same form.
	NodeProviderID string `json:"nodeProviderID,omitempty"`
	// CloudControllerManager reports whether one runs, in which case kubelets must wait for it.
	CloudControllerManager bool `json:"cloudControllerManager,omitempty"`
	// Sources names the object that each value came from, by the value's JSON name.
	Sources map[string]string `json:"-"`
}

// Runtime is the container runtime of a cluster's nodes.
type Runtime struct {
	// Name is "containerd" or "cri-o", as nodes report it.
	Name    string `json:"name"`
	Version string `json:"version"`
	// CgroupDriver is "systemd" or "cgroupfs".
	CgroupDriver string `json:"cgroupDriver,omitempty"`
}

// CNI is a cluster's pod network.
type CNI struct {
	// Name is "calico", "cilium", "antrea" or "flannel".
	Name string `json:"name"`
	// Mode is how pod traffic crosses nodes: "vxlan", "ipip", "geneve", "bgp", or "native" for plain routing.
	Mode string `json:"mode"`
}
