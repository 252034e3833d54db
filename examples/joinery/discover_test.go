package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/internal/controlplane"
	"github.com/joinery/joinery/test/testenv"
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

func TestDiscoverNamesTheRealFileAndLineOfAMistake(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "kubeadm.yaml")
	text := "kind: InitConfiguration\n---\n# The cluster.\nkind: ClusterConfiguration\nkubernetesVersion: 1.30\n"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	for argument, want := range map[string]string{path: path, dir: path, "-": "<stdin>"} {
		got := run(t, text, "discover", "-f", argument)
		assert.Equal(t, 2, got.status)
		assert.Contains(t, got.stderr, want+":5: kubernetesVersion")
	}
}

func TestDiscoverFlagsSupplyWhatFilesLackAndTheOutputReadsBack(t *testing.T) {
	ca, _, err := cert.GenerateSelfSignedCertKey("ca", nil, nil)
	require.NoError(t, err)
	empty := filepath.Join(t.TempDir(), "empty.yaml")
	require.NoError(t, os.WriteFile(empty, []byte("{kind: List, items: []}"), 0o600))
	got := run(t, string(ca), "discover", "-o", "json", "-f", empty, "--ca-file", "-", "--api-server", "https://10.0.0.4:6443",
		"--kubernetes-version", "1.34.3", "--dns-ip", "10.96.0.10", "--domain", "corp.internal", "--pod-cidr", "10.244.0.0/16,fd00:1::/56",
		"--service-cidr", "10.96.0.0/12", "--runtime", "cri-o://1.34.1", "--cgroup-driver", "systemd", "--cni", "calico-vxlan")
	require.Equal(t, 0, got.status, got.stdout)
	assert.Contains(t, got.stdout, `"findings": []`)

	cluster, report := discovery.ReadSaved(joinery.File{Name: "stdout", Data: []byte(got.stdout)})
	require.Empty(t, report)
	assert.Equal(t, "v1.34.3", cluster.Version)
	assert.Equal(t, string(ca), cluster.CABundle)
	assert.Equal(t, "10.244.0.0/16 fd00:1::/56", words(cluster.PodCIDRs))
	assert.Equal(t, joinery.Runtime{Name: "cri-o", Version: "1.34.1", CgroupDriver: "systemd"}, cluster.Runtime)
	assert.Equal(t, joinery.CNI{Name: "calico", Mode: "vxlan"}, cluster.CNI)
}

func TestDiscoverRefusesFlagsThatItCannotRead(t *testing.T) {
	for flag, want := range map[string]string{
		"--dns-ip=10.96.0":     `"10.96.0" is not an IP address`,
		"--pod-cidr=10.0.0.0":  "is not a range",
		"--cni=calcio-vxlan":   "nearest valid: calico",
		"--runtime=crio":       "nearest valid: cri-o",
		"--ca-file=absent.pem": "absent.pem: cannot be read",
	} {
		got := run(t, "", "discover", "-f", "-", flag)
		assert.Equal(t, 2, got.status, flag)
		assert.Contains(t, got.stderr, want)
	}
}

func TestDiscoverAsksTheClusterOfAKubeconfig(t *testing.T) {
	testenv.Program(t, "kube-apiserver")
	cp, err := controlplane.Start(t.Context(), controlplane.Options{APIServerOnly: true})
	require.NoError(t, err)
	t.Cleanup(cp.Stop)

	got := run(t, "", "discover", "--kubeconfig", cp.Kubeconfig, "--ca-file", filepath.Join(cp.Dir, "ca.crt"), "--api-server", "https://api.corp.internal")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stdout, "API server /version")
	assert.Contains(t, got.stderr, "[discovery.endpoint-not-in-certificate]")
}
