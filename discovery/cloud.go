package discovery

import "strings"

// cloud finds what identifies the cluster and its nodes to a cloud.
func (r *resolver) cloud() {
	c := &r.cluster
	offer(r, &c.UID, "uid", string(r.systemUID), "Namespace kube-system")
	if _, refused := r.forbidden["namespaces"]; refused {
		r.report.AddWarning("discovery.uid-unknown", "uid", "the UID of namespace kube-system, which identifies the cluster, could not be read",
			r.fixFor("identify the cluster in another way", "", "namespaces"))
	}
	for _, node := range append(r.modelNodes(), r.nodes...) {
		offer(r, &c.NodeProviderID, "nodeProviderID", node.Spec.ProviderID, "Node "+node.Name)
	}

	const name = "cloudControllerManager"
	for _, set := range r.daemonSets {
		if strings.Contains(set.Name, cloudControllerManager) {
			c.CloudControllerManager, c.Sources[name] = true, daemonSetSource(set)
		}
	}
	if r.controllerLease {
		c.CloudControllerManager, c.Sources[name] = true, "Lease kube-system/"+cloudControllerManager
	}
	if _, refused := r.forbidden["leases"]; refused && !c.CloudControllerManager {
		r.report.AddWarning("discovery.cloud-controller-unknown", name, "whether a cloud controller manager runs could not be read",
			r.fixFor("set the field yourself if one does", "", "leases"))
	}
}
