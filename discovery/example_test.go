package discovery_test

import (
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/discovery"
)

func ExampleFromFiles_partial() {
	dump := []byte(`
kind: Service
metadata: {namespace: kube-system, name: coredns, labels: {k8s-app: kube-dns}}
spec: {clusterIP: 172.21.0.53}
`)
	cluster, report, err := discovery.FromFiles([]joinery.File{{Name: "dump.yaml", Data: dump}}, discovery.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(cluster.DNSIPs, "from", cluster.Sources["dnsIPs"])
	fmt.Println("enough to join:", !report.HasErrors())
	// Output:
	// [172.21.0.53] from Service kube-system/coredns
	// enough to join: false
}

func ExampleFromFiles() {
	config := joinery.File{Name: "kubeadm.yaml", Data: []byte(`kind: ClusterConfiguration
controlPlaneEndpoint: 10.243.65.4:6443
networking: {serviceSubnet: 172.21.0.0/16}
`)}
	_, report, err := discovery.FromFiles([]joinery.File{config}, discovery.Options{APIServerEndpoint: "https://172.21.0.1"})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, finding := range report {
		if finding.Path == "apiServerEndpoints" {
			fmt.Println(finding.Code+":", finding.Message)
		}
	}
	// Output:
	// discovery.endpoint-cluster-ip: https://172.21.0.1 is a Service's address, which works on a node only after it has joined
}

func ExampleReadSaved() {
	cluster, report := discovery.ReadSaved("cluster.json", []byte(`{"formatVersion": 1, "cluster": {"domain": "corp.internal"}}`))
	fmt.Println(cluster.Domain, report.Err())
	// Output: corp.internal <nil>
}
