package bootstrap_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/testenv"
)

// unpack writes the user data's files under a new directory, and its parts under parts/ there.
func unpack(t *testing.T, userData string) string {
	root, files := t.TempDir(), filesOf(t, userData)
	for _, m := range membersOf(t, userData) {
		files["parts/"+m.name] = m.body
	}
	for path, content := range files {
		put(t, filepath.Join(root, path), content)
	}
	return root
}

func put(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700)) //nolint:gosec // Some are programs.
}

func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

func TestCloudInitAcceptsTheSchema(t *testing.T) {
	t.Parallel()
	for _, config := range variants(t) {
		root := unpack(t, render(t, config))
		assert.Contains(t, runIn(t, root, "cloud-init", "schema", "--config-file", "parts/joinery-join"), "Valid")
	}
	identity := membersOf(t, render(t, sampleConfig()))[1].body
	root := t.TempDir()
	put(t, root+"/identity", strings.TrimPrefix(identity, "## template: jinja\n"))
	assert.Contains(t, runIn(t, root, "cloud-init", "schema", "--config-file", "identity"), "Valid")
}

func TestShellcheckFindsNothing(t *testing.T) {
	t.Parallel()
	for _, config := range variants(t) {
		root := unpack(t, render(t, config))
		// The paths are the node's, so the sourced files are found by name. SC2016 is for dnf's own variables in join.env.
		runIn(t, root, "sed", "-i", `s|^\. /etc/joinery/|. ./|`, "etc/joinery/join.sh")
		assert.Empty(t, runIn(t, root+"/etc/joinery", "shellcheck", "--external-sources", "--check-sourced", "--exclude=SC2016", "join.sh", "../../parts/0-joinery-prepare", "../../parts/zz-joinery-start"))
	}
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	t.Parallel()
	root := unpack(t, render(t, variants(t)["full"]))
	units := root + "/etc/systemd/system/"
	put(t, units+"containerd.service", "[Service]\nExecStart=/usr/bin/env\n")
	runIn(t, root, "sed", "-i", "s|^ExecStart=/etc|ExecStart="+root+"/etc|", units+"joinery-join.service")
	runIn(t, root, "find", units, "-type", "f", "-exec", "chmod", "644", "{}", "+")
	// It exits 0 on an unknown key, so its output counts too.
	assert.NotContains(t, runIn(t, root, "systemd-analyze", "verify", units+"joinery-join.service", units+"kubelet.service", units+"containerd.service"), root)
}

type criSection struct {
	SandboxImage string                   `toml:"sandbox_image"`
	PinnedImages struct{ Sandbox string } `toml:"pinned_images"`
	CNI          struct {
		BinDir  string   `toml:"bin_dir"`
		BinDirs []string `toml:"bin_dirs"`
	}
	Registry struct {
		ConfigPath string `toml:"config_path"`
	}
	Containerd struct {
		Snapshotter string
		Runtimes    map[string]struct {
			Options struct {
				SystemdCgroup bool
				BinaryName    string
			}
		}
	}
}

type containerdSettings struct {
	Version  int
	Disabled []string `toml:"disabled_plugins"`
	Plugins  map[string]criSection
}

const nvidiaFragment = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
  runtime_type = "io.containerd.runc.v2"
  options = {BinaryName = "/usr/bin/nvidia-container-runtime"}
`

func TestContainerdReadsOurKeysBesideTheUsers(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "containerd") // The script calls it.
	root := unpack(t, render(t, variants(t)["full"])) + "/etc/joinery"
	merged := func(existing string) criSection {
		put(t, root+"/config.toml", existing)
		var got containerdSettings
		require.NoError(t, toml.Unmarshal([]byte(runIn(t, root, "bash", "-euo", "pipefail", "-c",
			". ./runtime.sh; overlay_containerd config.toml . >once.toml 2>warnings; overlay_containerd once.toml . >twice.toml; containerd --config twice.toml config dump 2>warnings")), &got))
		cri := got.Plugins["io.containerd.grpc.v1.cri"]
		if images := got.Plugins["io.containerd.cri.v1.images"]; got.Version > 2 {
			cri = got.Plugins["io.containerd.cri.v1.runtime"]
			cri.PinnedImages, cri.Registry = images.PinnedImages, images.Registry
		}
		assert.Empty(t, got.Disabled)
		assert.True(t, cri.Containerd.Runtimes["runc"].Options.SystemdCgroup)
		assert.Equal(t, []string{"example.com/pause:3.10", "/opt/cni/bin", "/etc/containerd/certs.d"}, []string{cmp.Or(cri.SandboxImage, cri.PinnedImages.Sandbox), cmp.Or(append(cri.CNI.BinDirs, cri.CNI.BinDir)...), cri.Registry.ConfigPath})
		return cri
	}
	merged("")
	merged(`disabled_plugins = ["cri"]`)
	merged("version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".cni]\nbin_dir = \"/usr/lib/cni\"\n")
	// containerd 2 itself drops this key from a version 1 file.
	if old := merged("[plugins.cri.containerd]\nsnapshotter = \"native\"\n"); old.PinnedImages.Sandbox == "" {
		assert.Equal(t, "native", old.Containerd.Snapshotter)
	}
	nvidia := merged(nvidiaFragment).Containerd.Runtimes["nvidia"].Options
	assert.Equal(t, "/usr/bin/nvidia-container-runtime", nvidia.BinaryName)
	assert.True(t, nvidia.SystemdCgroup)
}

// The stand-in prints a dump in the style of containerd 2, which Debian 12 does not have.
func TestVersion3ConfigurationGetsOnlyVersion3Keys(t *testing.T) {
	root := unpack(t, render(t, variants(t)["full"])) + "/etc/joinery"
	put(t, root+"/config.toml", `version = 3
[plugins]
  [plugins.'io.containerd.cri.v1.images'.pinned_images]
    sandbox = 'registry.k8s.io/pause:3.10'
  [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]
    runtime_type = 'io.containerd.runc.v2'
    [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]
      BinaryName = 'crun'
`)
	var got containerdSettings
	require.NoError(t, toml.Unmarshal([]byte(runIn(t, root, "bash", "-euc", `containerd() { cat "$2"; }; . ./runtime.sh; overlay_containerd config.toml .`)), &got))
	assert.NotContains(t, got.Plugins, "io.containerd.grpc.v1.cri")
	assert.Equal(t, "example.com/pause:3.10", got.Plugins["io.containerd.cri.v1.images"].PinnedImages.Sandbox)
	runc := got.Plugins["io.containerd.cri.v1.runtime"].Containerd.Runtimes["runc"].Options
	assert.True(t, runc.SystemdCgroup)
	assert.Equal(t, "crun", runc.BinaryName)
}

func TestCRIOGetsItsOwnFilesAndSocket(t *testing.T) {
	config := variants(t)["cri-o"]
	config.Mirrors.Packages = ""
	files := filesOf(t, render(t, config))
	assert.Contains(t, files["/etc/joinery/kubelet.env"], "unix:///var/run/crio/crio.sock")
	assert.Contains(t, files["/etc/joinery/join.env"], "cri-o:/stable:/v1.34/rpm")
	assert.Contains(t, files, "/etc/systemd/system/crio.service.d/joinery-proxy.conf")
	var parsed map[string]any
	require.NoError(t, toml.Unmarshal([]byte(files["/etc/crio/crio.conf.d/20-joinery.conf"]+files["/etc/containers/registries.conf.d/20-joinery.conf"]), &parsed))
	got, err := json.Marshal(parsed)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"crio": {"runtime": {"cgroup_manager": "systemd", "conmon_cgroup": "pod"}, "image": {"pause_image": "example.com/pause:3.10"}},
		"registry": [{"location": "docker.io", "mirror": [{"location": "harbor.example.com/hub"}]},
			{"location": "registry.k8s.io", "mirror": [{"location": "k8s.example.com"}]}]}`, string(got))
}
