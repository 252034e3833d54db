package discovery

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
)

// objects is what was read from a cluster or its dump. Any of it may be missing.
type objects struct {
	serverVersion  string
	systemUID      types.UID
	configMaps     map[string]map[string]string // Data by "namespace/name".
	endpointSlices []discoveryv1.EndpointSlice
	services       []corev1.Service
	nodes          []corev1.Node
	daemonSets     []appsv1.DaemonSet
	// controllerLease is the name of a cloud controller manager's lease, if one exists.
	controllerLease string
	// forbidden has the permissions that were missing, by resource.
	forbidden map[string][]string
}

func newObjects() *objects {
	return &objects{configMaps: map[string]map[string]string{}, forbidden: map[string][]string{}}
}

const (
	kubeadmConfig = "kube-system/kubeadm-config"
	kubeletConfig = "kube-system/kubelet-config"
	rootCA        = "kube-system/kube-root-ca.crt"
	clusterInfo   = "kube-public/cluster-info"

	cloudControllerManager = "cloud-controller-manager"
)
