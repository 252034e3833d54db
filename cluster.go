package joinery

import "net/netip"

// Cluster is what a new node must know about the cluster that it joins.
// A field that could not be found is empty, never a guess.
type Cluster struct {
	// UID is the UID of the kube-system namespace, which identifies the cluster.
	UID string `json:"uid,omitempty"`
	// Version is the API server's version, such as "v1.34.3".
	Version string `json:"version"`
	// Distribution is "kubeadm", "k3s" or "rke2", or empty for any other.
	Distribution string `json:"distribution,omitempty"`
	// APIServerEndpoints are URLs that nodes can use, the preferred one first.
	APIServerEndpoints []string `json:"apiServerEndpoints"`
	// APIServerAddresses are where the API servers themselves listen, behind any name or load balancer.
	APIServerAddresses []netip.AddrPort `json:"apiServerAddresses,omitempty"`
	// APIServerNames are the DNS names and IP addresses in the API server's certificate, if it was seen.
	APIServerNames []string `json:"apiServerNames,omitempty"`
	// CABundle holds every certificate that may sign the API server's, as PEM.
	CABundle string `json:"caBundle"`
	// CACertHashes has a "sha256:" pin for each certificate of CABundle, as `kubeadm join` takes them.
	CACertHashes []string `json:"caCertHashes,omitempty"`
	// DNSIPs are the addresses of cluster DNS. A kubelet is given the first; a network policy must allow them all.
	DNSIPs []netip.Addr `json:"dnsIPs"`
	// NodeLocalDNS reports whether a DNS cache runs on each node's own network, where no pod selector matches it.
	NodeLocalDNS bool `json:"nodeLocalDNS,omitempty"`
	// Domain is the cluster's DNS domain, such as "cluster.local".
	Domain string `json:"domain"`
	// SearchDomains are what every pod searches, after its own namespace's domain and before its node's.
	SearchDomains []string       `json:"searchDomains,omitempty"`
	PodCIDRs      []netip.Prefix `json:"podCIDRs"`
	ServiceCIDRs  []netip.Prefix `json:"serviceCIDRs"`
	Runtime       Runtime        `json:"runtime"`
	CNI           CNI            `json:"cni"`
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
	// Name is "calico", "cilium", "antrea", "flannel" or "canal" (Calico's policy on Flannel's network).
	Name string `json:"name"`
	// Mode is how pod traffic crosses nodes: "vxlan", "ipip", "geneve", "bgp", or "native" for plain routing.
	// Rarer ones keep their CNI's name for them: "gre", "stt", "udp", "wireguard", "ipsec".
	Mode string `json:"mode"`
	// TunnelPort is the tunnel's port, if the cluster sets one in place of the CNI's default.
	TunnelPort uint16 `json:"tunnelPort,omitempty"`
	// Encryption is "wireguard" or "ipsec", if traffic between nodes is known to be encrypted.
	Encryption string `json:"encryption,omitempty"`
	// Typha reports whether Calico's agents connect to Typha, on TCP 5473 of other nodes.
	Typha bool `json:"typha,omitempty"`
}
