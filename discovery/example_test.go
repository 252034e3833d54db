package discovery_test

import (
	"fmt"

	"github.com/joinery/joinery/discovery"
)

func ExampleFromManifests() {
	dump := []byte(`
kind: Service
metadata: {namespace: kube-system, name: coredns, labels: {k8s-app: kube-dns}}
spec: {clusterIP: 172.21.0.53}
`)
	cluster, report, err := discovery.FromManifests([][]byte{dump}, discovery.Options{})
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
