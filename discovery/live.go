package discovery

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// nodeSample bounds the nodes that are read, whatever the cluster's size.
const nodeSample = 20

func readCluster(ctx context.Context, kube kubernetes.Interface) (*objects, error) {
	found := newObjects()
	version, err := kube.Discovery().ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("asking the API server for its version: %w", err)
	}
	found.serverVersion = version.GitVersion

	// A failed read is an error and not a finding, so that a bad moment never looks like a changed cluster.
	var failure error
	ok := func(err error, resource, permission string) bool {
		switch {
		case apierrors.IsForbidden(err):
			found.forbidden[resource] = append(found.forbidden[resource], permission)
		case err != nil && !apierrors.IsNotFound(err) && failure == nil:
			failure = fmt.Errorf("%s: %w", permission, err)
		}
		return err == nil
	}
	core, get := kube.CoreV1(), metav1.GetOptions{}

	if ns, err := core.Namespaces().Get(ctx, metav1.NamespaceSystem, get); ok(err, "namespaces", "get namespaces/kube-system") {
		found.systemUID = ns.UID
	}
	for _, key := range []string{kubeadmConfig, kubeletConfig, rootCA, clusterInfo} {
		namespace, name, _ := strings.Cut(key, "/")
		if cm, err := core.ConfigMaps(namespace).Get(ctx, name, get); ok(err, "configmaps", "get configmaps/"+name+" in "+namespace) {
			found.configMaps[key] = cm.Data
		}
	}
	if list, err := kube.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).List(ctx,
		metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=kubernetes"}); ok(err, "endpointslices", "list endpointslices in default") {
		found.endpointSlices = list.Items
	}
	if list, err := core.Services(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{}); ok(err, "services", "list services in kube-system") {
		found.services = list.Items
	}
	if list, err := core.Nodes().List(ctx, metav1.ListOptions{Limit: nodeSample}); ok(err, "nodes", "list nodes") {
		found.nodes = list.Items
	}
	if list, err := kube.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{}); ok(err, "daemonsets", "list daemonsets") {
		found.daemonSets = list.Items
	}
	if lease, err := kube.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, cloudControllerManager, get); ok(err,
		"leases", "get leases/"+cloudControllerManager+" in kube-system") {
		found.controllerLease = lease.Name
	}
	return found, failure
}
