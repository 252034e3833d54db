package discovery_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/discovery"
)

func TestDNSAddressIsTheServicesRealOne(t *testing.T) {
	for _, address := range []string{"172.21.0.10", "172.21.0.53"} {
		cluster, _ := discover(t, discovery.Options{}, kubeadm("networking: {serviceSubnet: 172.21.0.0/16}"), service("kube-dns", address, ""))
		assert.Equal(t, "["+address+"]", fmt.Sprint(cluster.DNSIPs))
	}
}

func TestStaleKubeletSettingGivesWayToTheDNSService(t *testing.T) {
	cluster, report := discover(t, discovery.Options{}, kubelet("clusterDNS: [10.96.0.10]"), service("kube-dns", "172.21.0.53", ""))
	assert.Equal(t, "[172.21.0.53]", fmt.Sprint(cluster.DNSIPs))
	assert.Contains(t, finding(t, report, "discovery.dns-mismatch").Message, "10.96.0.10")
}

func TestDNSServiceIsFoundByItsLabelAndPort(t *testing.T) {
	const label = "k8s-app: kube-dns"
	cluster, _ := discover(t, discovery.Options{}, service("resolver", "10.0.0.53", label), service("kube-dns-upstream", "10.0.0.54", label),
		"kind: Service\nmetadata: {namespace: kube-system, name: metrics, labels: {"+label+"}}\nspec: {clusterIP: 10.0.0.55, ports: [{port: 9153}]}")
	assert.Equal(t, "[10.0.0.53]", fmt.Sprint(cluster.DNSIPs))
}

func TestNodeLocalAddressGoesFirstOnlyWhereKubeletsUseIt(t *testing.T) {
	dns := service("kube-dns", "100.64.0.10", "")
	cluster, report := discover(t, discovery.Options{}, dns, kubelet("clusterDNS: [169.254.20.10]"))
	assert.Equal(t, "[169.254.20.10 100.64.0.10] true", fmt.Sprint(cluster.DNSIPs, cluster.NodeLocalDNS))
	assert.NotContains(t, report.Codes(), "discovery.dns-mismatch")

	cluster, _ = discover(t, discovery.Options{}, dns, daemonSet("kube-system", "node-local-dns", `args: [-localip, "169.254.20.10,100.64.0.10"]`))
	assert.Equal(t, "[100.64.0.10 169.254.20.10] true", fmt.Sprint(cluster.DNSIPs, cluster.NodeLocalDNS))
}

func TestDomainIsFoundInAndHeldAgainstTheCorefile(t *testing.T) {
	corefile := configMap("kube-system", "coredns", "Corefile", ".:53 {\n  # kubernetes old.local\n  kubernetes in-addr.arpa corp.internal. ip6.arpa {\n  }\n}")
	cluster, _ := discover(t, discovery.Options{}, corefile)
	assert.Equal(t, []string{"svc.corp.internal", "corp.internal"}, cluster.SearchDomains)

	_, report := discover(t, discovery.Options{}, corefile, kubelet("clusterDomain: cluster.local"))
	assert.Contains(t, report.Codes(), "discovery.domain-mismatch")
}
