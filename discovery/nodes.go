package discovery

import "strings"

// nodeSoftware finds what runs on the existing nodes.
func (r *resolver) nodeSoftware() {
	c := &r.cluster
	for _, node := range r.nodes {
		if name, version, ok := strings.Cut(node.Status.NodeInfo.ContainerRuntimeVersion, "://"); ok && c.Runtime.Name == "" {
			r.offer(&c.Runtime.Name, "runtime", name, "Node "+node.Name)
			c.Runtime.Version = version
		}
		r.offer(&c.NodeProviderID, "nodeProviderID", node.Spec.ProviderID, "Node "+node.Name)
	}
	if c.Runtime.Name == "" {
		r.report.AddWarning("discovery.runtime-unknown", "runtime", "no Node reports its container runtime",
			r.fixFor("accept containerd for new nodes", "nodes"))
	}
	r.offer(&c.Runtime.CgroupDriver, "runtime.cgroupDriver", r.kubelet.CgroupDriver, configMapSource(kubeletConfig))

	if r.controllerLease != "" {
		c.CloudControllerManager, c.Sources["cloudControllerManager"] = true, "Lease kube-system/"+r.controllerLease
	}
	agents := map[string]string{"calico-node": "calico", "cilium": "cilium", "antrea-agent": "antrea", "kube-flannel-ds": "flannel"}
	for _, set := range r.daemonSets {
		source := "DaemonSet " + set.Namespace + "/" + set.Name
		r.offer(&c.CNI.Name, "cni", agents[set.Name], source)
		if strings.Contains(set.Name, cloudControllerManager) {
			c.CloudControllerManager, c.Sources["cloudControllerManager"] = true, source
		}
	}
	if c.CNI.Name == "" {
		r.report.AddWarning("discovery.cni-unknown", "cni", "no DaemonSet of Calico, Cilium, Antrea or Flannel was found",
			r.fixFor("make sure that a pod network reaches new nodes, or they stay NotReady", "daemonsets"))
	}
}
