package discovery_test

import (
	"context"
	"fmt"

	"k8s.io/client-go/kubernetes/fake"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/discovery"
)

func ExampleRead_partial() {
	dump := []byte(`
kind: Service
metadata: {namespace: kube-system, name: coredns, labels: {k8s-app: kube-dns}}
spec: {clusterIP: 172.21.0.53}
`)
	cluster, report := discovery.Read([]joinery.File{{Name: "dump.yaml", Data: dump}}, discovery.Options{})
	fmt.Println(cluster.DNSIPs, "from", cluster.Sources["dnsIPs"])
	fmt.Println("enough to join:", !report.HasErrors())
	// Output:
	// [172.21.0.53] from Service kube-system/coredns
	// enough to join: false
}

func ExampleRead() {
	config := joinery.File{Name: "kubeadm.yaml", Data: []byte(`kind: ClusterConfiguration
controlPlaneEndpoint: 10.243.65.4:6443
networking: {serviceSubnet: 172.21.0.0/16}
`)}
	_, report := discovery.Read([]joinery.File{config}, discovery.Options{APIServerEndpoint: "https://172.21.0.1"})
	for _, finding := range report {
		if finding.Path == "apiServerEndpoints" {
			fmt.Println(finding.Code+":", finding.Message)
		}
	}
	// Output:
	// discovery.endpoint-cluster-ip: https://172.21.0.1 is a Service's address, which works on a node only after it has joined
}

func ExampleReadSaved() {
	cluster, report := discovery.ReadSaved(joinery.File{Name: "cluster.json", Data: []byte(`{"formatVersion": 1, "cluster": {"domain": "corp.internal"}}`)})
	fmt.Println(cluster.Domain, report.Err())
	// Output: corp.internal <nil>
}

func ExampleDiscover() {
	ctx, kube := context.Background(), fake.NewClientset() // An empty cluster, in place of yours.
	cluster, report, err := discovery.Discover(ctx, kube, discovery.Options{Domain: "corp.internal"})
	if err != nil { // A read failed, and nothing partial is returned.
		fmt.Println(err)
		return
	}
	fmt.Println(cluster.Domain, "from", cluster.Sources["domain"])
	fmt.Println("enough to join:", !report.HasErrors())
	// Output:
	// corp.internal from override
	// enough to join: false
}
