package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/manifest"
)

const tanzuRelease = "--tkr=v1.27.5+vmware.1-tkg.1"

func kindsOf(t *testing.T, got outcome) (kinds []string) {
	t.Helper()
	require.Equal(t, 0, got.status, got.stderr)
	docs, report := manifest.Parse("stdout", []byte(got.stdout))
	require.Empty(t, report)
	for _, doc := range docs {
		kinds = append(kinds, doc.Kind)
	}
	return kinds
}

func TestTanzuRenderNeedsOnlyTheCNIANameAndARelease(t *testing.T) {
	got := run(t, "CNI: calico\n", "tanzu", "render", "my-cluster", tanzuRelease, "-f", "-")
	assert.Equal(t, []string{"CalicoConfig", "ClusterBootstrap"}, kindsOf(t, got))
	assert.Contains(t, got.stderr, "[tanzu.cluster-omitted]")
}

func TestTanzuRenderTakesADirectoryTheEnvironmentAndATarget(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.yaml"), []byte("CLUSTER_NAME: shop\nCLUSTER_CIDR: 10.0.0.0/8\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "b.json"), []byte(`{"WORKER_VM_CLASS": "small"}`), 0o600))
	t.Setenv("CLUSTER_CIDR", "100.96.0.0/12")
	got := run(t, "", "tanzu", "render", tanzuRelease, "-f", dir, "--target", "tkc", "--set", "DEFAULT_STORAGE_CLASS=gold")
	assert.Equal(t, []string{"TanzuKubernetesCluster"}, kindsOf(t, got))
	assert.Contains(t, got.stdout, "100.96.0.0/12")
}

func TestTanzuRenderTellsWrongInputFromUnreadableInput(t *testing.T) {
	for input, want := range map[string]struct {
		status     int
		code, path string
	}{
		"CLUSTER_NAME: a\nSERVICE_CIDR: 198.51.100.0/12\n": {1, "tanzu.cidr-host-bits", "<stdin>:2"},
		"CLUSTER_NAME: <NAME>\n":                           {2, "input.placeholder", "<stdin>:1"},
		"kind: CalicoConfig\nmetadata:\nname: a\n":         {2, "input.unindented", "<stdin>:3"},
	} {
		got := run(t, input, "tanzu", "render", tanzuRelease, "-f", "-", "-o", "json")
		var result struct {
			Objects  []json.RawMessage
			Findings joinery.Report
		}
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &result))
		assert.Equal(t, want.status, got.status, input)
		assert.Empty(t, result.Objects)
		require.Equal(t, []string{want.code}, result.Findings.Codes())
		assert.Equal(t, want.path, result.Findings[0].Path)
	}
}

func TestPoolsRenderPrintsAManifestWithTheAddonsAsComments(t *testing.T) {
	const windowsOnly = "CLUSTER_NAME: shop\nIS_WINDOWS_WORKLOAD_CLUSTER: true\nVSPHERE_WINDOWS_TEMPLATE: win\n"
	got := run(t, windowsOnly, "pools", "render", tanzuRelease, "-f", "-", "--api-version", "v1beta2")
	assert.Equal(t, []string{"VSphereMachineTemplate", "KubeadmConfigTemplate", "MachineDeployment"}, kindsOf(t, got))
	assert.Contains(t, got.stdout, "apiVersion: cluster.x-k8s.io/v1beta2")
	assert.Regexp(t, `# vsphere-csi +off`, got.stdout)

	got = run(t, windowsOnly, "pools", "render", tanzuRelease, "-f", "-", "-o", "json", "--set", "IS_MIXED_CLUSTER=true", "--set", "VSPHERE_TEMPLATE=ubuntu")
	var result poolsRendered
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &result))
	assert.Len(t, result.Objects, 6)
	assert.True(t, result.Addons[1].Enabled)

	got = run(t, windowsOnly+"CNI: calico\n", "pools", "render", tanzuRelease, "-f", "-")
	assert.Equal(t, 1, got.status)
	assert.Empty(t, got.stdout)
}
