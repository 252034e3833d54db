package discovery_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/internal/testenv"
)

func TestRealDualStackDumpIsReadWhole(t *testing.T) {
	dump, err := os.ReadFile(testenv.ReferenceData(t, "cluster", "kubeadm-dual-stack.yaml"))
	require.NoError(t, err)
	cluster, report, err := discovery.FromManifests([][]byte{dump}, discovery.Options{})
	require.NoError(t, err)

	assert.Equal(t, []string{"discovery.cni-unknown"}, report.Codes())
	assert.Equal(t, "v1.34.3", cluster.Version)
	assert.Equal(t, []string{"https://api.example.com:8443", "https://10.243.65.4:6443"}, cluster.APIServerEndpoints)
	assert.Equal(t, "[172.21.0.10] corp.internal [172.17.0.0/18 fd00:17::/56] [172.21.0.0/16 fd00:21::/112]",
		fmt.Sprintf("%v %v %v %v", cluster.DNSIPs, cluster.Domain, cluster.PodCIDRs, cluster.ServiceCIDRs))
	assert.Equal(t, "containerd", cluster.Runtime.Name)
	assert.Equal(t, "systemd", cluster.Runtime.CgroupDriver)
	assert.Contains(t, cluster.CABundle, "BEGIN CERTIFICATE")
}

func TestNothingIsAssumedOfAnEmptyDump(t *testing.T) {
	cluster, report, err := discovery.FromManifests(nil, discovery.Options{})
	require.NoError(t, err)
	assert.Empty(t, cluster.Sources)
	assert.Subset(t, report.Codes(), []string{
		"discovery.version-unknown", "discovery.endpoint-unknown", "discovery.ca-unknown", "discovery.dns-unknown", "discovery.domain-unknown",
	})
}

func TestEndpointThatANodeCannotUseIsAnError(t *testing.T) {
	for _, endpoint := range []string{"https://127.0.0.1:6443", "https://<INTERNAL-IP>:6443", "10.0.0.4:6443", "https://[::1]"} {
		cluster, report, err := discovery.FromManifests(nil, discovery.Options{APIServerEndpoint: endpoint})
		require.NoError(t, err)
		assert.Empty(t, cluster.APIServerEndpoints)
		assert.ErrorContains(t, report.Err(), endpoint)
	}
}
