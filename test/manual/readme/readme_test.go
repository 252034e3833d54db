// Package readme holds the README's example. In the root package it would make importers download Kubernetes to tidy.
package readme

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	fakediscovery "k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/placement"
)

func Example() {
	ctx, kube, placer := context.Background(), smallCluster(), placement.New(placement.Options{})
	secrets := kube.CoreV1().Secrets(metav1.NamespaceSystem)
	placer.SetSubnets([]joinery.Subnet{{ID: "a", Zone: "eu-de-1", AvailableIPs: 250}}, time.Now())

	cluster, report, err := discovery.Discover(ctx, kube, discovery.Options{}) // endpoint, CA, DNS, CNI
	check(err, report.Err())
	fits := instancetype.BuiltIn().Catalog("eu-de").Select(instancetype.Requirements{MinCPU: 4}) // cheapest first
	slot, err := placer.Reserve(placement.Request{ID: "web-1", Group: "web"})                    // zone and subnet
	check(err)
	defer slot.Release() // does nothing after Commit
	token, err := bootstrap.IssueToken(ctx, secrets, bootstrap.TokenRequest{NodeName: "web-1"})
	check(err)
	userData, report := bootstrap.Render(bootstrap.Config{Cluster: cluster, NodeName: "web-1", Token: token})
	check(report.Err()) // now create fits[0] in slot.Subnet with userData, and call slot.Commit

	fmt.Println(fits[0].CPU, "vCPUs in", slot.Subnet.Zone, "with", userData[:len("MIME")])
	// Output: 4 vCPUs in eu-de-1 with MIME
}

func check(errs ...error) {
	for _, err := range errs {
		if err != nil {
			panic(err)
		}
	}
}

func smallCluster() kubernetes.Interface {
	ca, _, err := cert.GenerateSelfSignedCertKey("ca", nil, nil)
	check(err)
	configMap := func(name, key, value string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}, Data: map[string]string{key: value}}
	}
	kube := fake.NewClientset(
		configMap("kube-root-ca.crt", "ca.crt", string(ca)),
		configMap("kubeadm-config", "ClusterConfiguration", "{kind: ClusterConfiguration, controlPlaneEndpoint: '10.243.65.4:6443'}"),
		configMap("kubelet-config", "kubelet", "{kind: KubeletConfiguration, clusterDNS: [172.21.0.10], clusterDomain: cluster.local}"),
	)
	if server, ok := kube.Discovery().(*fakediscovery.FakeDiscovery); ok {
		server.FakedServerVersion = &version.Info{GitVersion: "v1.34.3"}
	}
	return kube
}
