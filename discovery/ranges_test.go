package discovery_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/discovery"
)

func TestServiceRangeIsReadAndNeverGuessedFromAnAddress(t *testing.T) {
	const api = "kind: Service\nmetadata: {name: kubernetes, namespace: default}\nspec: {clusterIP: %s}"
	cluster, _ := discover(t, discovery.Options{}, fmt.Sprintf(api, "10.96.0.1"), kubeadm("networking: {serviceSubnet: 10.96.0.0/22}"))
	assert.Equal(t, "[10.96.0.0/22]", fmt.Sprint(cluster.ServiceCIDRs))

	cluster, report := discover(t, discovery.Options{}, fmt.Sprintf(api, "10.43.0.1"))
	assert.Empty(t, cluster.ServiceCIDRs)
	assert.Contains(t, report.Codes(), "discovery.cidr-unknown")
}

func TestAddedServiceCIDRsFollowTheAPIServersOwn(t *testing.T) {
	cluster, _ := discover(t, discovery.Options{}, kubeadm("networking: {serviceSubnet: 10.96.0.0/22}"),
		"kind: ServiceCIDR\nmetadata: {name: extra}\nspec: {cidrs: [10.97.0.0/24]}",
		"kind: ServiceCIDR\nmetadata: {name: kubernetes}\nspec: {cidrs: [10.96.0.0/22, 'fd00:96::/112']}")
	assert.Equal(t, "[10.96.0.0/22 fd00:96::/112 10.97.0.0/24]", fmt.Sprint(cluster.ServiceCIDRs))
	assert.Equal(t, "ServiceCIDR kubernetes, ServiceCIDR extra", cluster.Sources["serviceCIDRs"])
}

func TestRangesAreFoundInStaticPodsAndKubeProxy(t *testing.T) {
	const pod = "kind: Pod\nmetadata: {name: %[1]s, labels: {component: %[1]s}}\nspec: {containers: [{command: [%[1]s, %s]}]}"
	cluster, _ := discover(t, discovery.Options{},
		fmt.Sprintf(pod, "kube-apiserver", "--service-cluster-ip-range=10.3.0.0/24"), fmt.Sprintf(pod, "kube-controller-manager", "--cluster-cidr=10.2.0.0/16"))
	assert.Equal(t, "[10.2.0.0/16] [10.3.0.0/24]", fmt.Sprint(cluster.PodCIDRs, cluster.ServiceCIDRs))

	cluster, _ = discover(t, discovery.Options{}, configMap("kube-system", "kube-proxy", "config.conf", "clusterCIDR: 10.4.0.0/16"))
	assert.Equal(t, "[10.4.0.0/16]", fmt.Sprint(cluster.PodCIDRs))
}

func TestPoolsOutsideTheClustersPodRangeAreAdded(t *testing.T) {
	cluster, _ := discover(t, discovery.Options{}, kubeadm("networking: {podSubnet: 10.244.0.0/16}"), daemonSet("kube-system", "calico-node", ""),
		ipPool("inside", "cidr: 10.244.0.0/18"), ipPool("outside", "cidr: 192.168.0.0/16"), ipPool("balancers", "cidr: 10.9.0.0/24, allowedUses: [LoadBalancer]"))
	assert.Equal(t, "[10.244.0.0/16 192.168.0.0/16]", fmt.Sprint(cluster.PodCIDRs))
}

func TestIPv6RangesThatOverlapWithoutLookingSoAreReported(t *testing.T) {
	const networking = "networking: {podSubnet: '2001:db8:42:0::/%d', serviceSubnet: '2001:db8:42:1::/112'}"
	_, report := discover(t, discovery.Options{}, kubeadm(fmt.Sprintf(networking, 56)))
	assert.Contains(t, report.Codes(), "discovery.cidr-overlap")
	_, report = discover(t, discovery.Options{}, kubeadm(fmt.Sprintf(networking, 64)))
	assert.NotContains(t, report.Codes(), "discovery.cidr-overlap")
}

func TestMistypedHalfOfADualStackRangeIsReported(t *testing.T) {
	_, report := discover(t, discovery.Options{}, "# A comment.\n"+kubeadm("networking: {podSubnet: '10.244.0.0/16,fd00:/56'}"))
	assert.Contains(t, finding(t, report, "discovery.malformed").Error(), `dump.yaml:2: "fd00:/56"`)
}
