package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/internal/testenv"
)

func TestDiscoverReadsARealDump(t *testing.T) {
	got := run(t, "", "discover", "-o", "json", "-f", testenv.ReferenceData(t, "cluster", "kubeadm-ipv4.yaml"))
	require.Equal(t, 0, got.status, got.stdout)
	var result discovered
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &result))
	assert.Equal(t, []string{"https://10.243.65.4:6443"}, result.Cluster.APIServerEndpoints)
	assert.Equal(t, "ConfigMap kube-system/kubelet-config", result.Sources["dnsIPs"])
}

func TestDiscoverShowsWhatItCouldReadOfAPartialDump(t *testing.T) {
	got := run(t, "kind: DaemonSet\nmetadata: {name: calico-node, namespace: calico-system}\n", "discover", "-f", "-")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stdout, "DaemonSet calico-system/calico-node")
	assert.Contains(t, got.stderr, "[discovery.ca-unknown]")
}
