package bootstrap_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
)

func sampleConfig() bootstrap.Config {
	ca, _, _ := cert.GenerateSelfSignedCertKey("ca", nil, nil)
	token, _ := bootstrap.ParseToken("abcdef.0123456789abcdef")
	return bootstrap.Config{
		NodeName: "web-1", Token: token, ProviderIDPrefix: "ibm:///eu-de/",
		Cluster: joinery.Cluster{
			Version: "v1.34.3", APIServerEndpoints: []string{"https://10.243.65.4:6443"}, CABundle: string(ca),
			DNSIPs: []netip.Addr{netip.MustParseAddr("172.21.0.10")}, Domain: "cluster.local",
		},
	}
}

func ExampleRender() {
	config := sampleConfig() // Its Cluster would come from package discovery, and its Token from IssueToken.
	config.Labels = map[string]string{"team": "web", "node-role.kubernetes.io/worker": ""}

	userData, report := bootstrap.Render(config)
	fmt.Println(strings.HasPrefix(userData, "MIME-Version: 1.0"))
	fmt.Println(report[0].Message)
	// Output:
	// true
	// a kubelet may not set "node-role.kubernetes.io/worker", so it is left out
}

func TestOnlyLabelsThatAKubeletMaySetReachIt(t *testing.T) {
	config := sampleConfig()
	config.Labels = map[string]string{
		"node-role.kubernetes.io/worker": "", "kops.k8s.io/group": "a", "node-restriction.kubernetes.io/team": "a",
		"node.kubernetes.io/pool": "a", "topology.kubernetes.io/zone": "z", "example.com/a": "b",
	}
	userData, report := bootstrap.Render(config)
	assert.Len(t, report, 3)
	assert.Contains(t, userData, `--node-labels=example.com/a=b,node.kubernetes.io/pool=a,topology.kubernetes.io/zone=z"`)

	again, _ := bootstrap.Render(config)
	assert.Equal(t, userData, again)
}

func TestKubeletAndContainerdAgreeOnTheCgroupDriver(t *testing.T) {
	config := sampleConfig()
	for driver, systemd := range map[string]string{"systemd": "true", "cgroupfs": "false"} {
		config.Cluster.Runtime.CgroupDriver = driver
		userData, _ := bootstrap.Render(config)
		assert.Contains(t, userData, "cgroupDriver: "+driver)
		assert.Contains(t, userData, "SystemdCgroup = "+systemd)
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	userData, report := bootstrap.Render(bootstrap.Config{
		NodeName: "a b", ProviderIDPrefix: "{{", Labels: map[string]string{"a": "$(reboot)"},
		Taints: []corev1.Taint{{Key: "a", Effect: "Never"}}, UserData: "echo hi",
	})
	assert.Empty(t, userData)
	for _, path := range []string{"nodeName", "token", "providerIDPrefix", "labels.a", "taints[0]", "cluster.caBundle", "cluster.dnsIPs", "userData"} {
		assert.ErrorContains(t, report.Err(), path+":")
	}
}

func TestUserDataMayFillTheLimitButNotPassIt(t *testing.T) {
	config := sampleConfig()
	userData, _ := bootstrap.Render(config)
	config.MaxBytes = len(userData)
	_, report := bootstrap.Render(config)
	require.NoError(t, report.Err())

	config.MaxBytes--
	_, report = bootstrap.Render(config)
	assert.ErrorContains(t, report.Err(), fmt.Sprintf("is %d bytes and the limit is %d", len(userData), config.MaxBytes))
}
