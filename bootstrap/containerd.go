package bootstrap

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/joinery/joinery"
)

const registryHostsDir = "/etc/containerd/certs.d"

//go:embed files/containerd.sh
var containerdScript string

func containerdRuntime(existing joinery.Runtime) nodeRuntime {
	var preferred string
	if v, err := version.ParseGeneric(existing.Version); err == nil && existing.Name == "containerd" {
		preferred = strings.TrimPrefix(release(v), "v")
	}
	return nodeRuntime{
		variables: [][2]string{{"RUNTIME_VERSION", preferred}},
		unit:      "containerd", socket: "/run/containerd/containerd.sock", script: containerdScript, files: containerdFiles,
		rpmRepo: "https://download.docker.com/linux/rhel/$releasever/$basearch/stable", rpmKey: "https://download.docker.com/linux/rhel/gpg",
	}
}

// containerdV2 is the configuration format of containerd 1.x.
type containerdV2 struct {
	Plugins struct {
		CRI struct {
			SandboxImage string      `toml:"sandbox_image,omitempty"`
			Containerd   criRuntimes `toml:"containerd"`
			Registry     criRegistry `toml:"registry,omitempty"`
		} `toml:"io.containerd.grpc.v1.cri"`
	} `toml:"plugins"`
}

// containerdV3 is the configuration format of containerd 2.x, which split the CRI plugin in two.
type containerdV3 struct {
	Plugins struct {
		Images struct {
			Pinned struct {
				Sandbox string `toml:"sandbox,omitempty"`
			} `toml:"pinned_images,omitempty"`
			Registry criRegistry `toml:"registry,omitempty"`
		} `toml:"io.containerd.cri.v1.images,omitempty"`
		Runtime struct {
			Containerd criRuntimes `toml:"containerd"`
		} `toml:"io.containerd.cri.v1.runtime"`
	} `toml:"plugins"`
}

type criRuntimes struct {
	Runtimes struct {
		Runc struct {
			Type    string `toml:"runtime_type"`
			Options struct {
				SystemdCgroup bool `toml:"SystemdCgroup"`
			} `toml:"options"`
		} `toml:"runc"`
	} `toml:"runtimes"`
}

type criRegistry struct {
	ConfigPath string `toml:"config_path,omitempty"`
}

// containerdFiles holds our keys in both formats: only the node knows which containerd its image has.
func containerdFiles(c Config) ([]file, error) {
	var runtimes criRuntimes
	runtimes.Runtimes.Runc.Type = "io.containerd.runc.v2"
	runtimes.Runtimes.Runc.Options.SystemdCgroup = cgroupDriver(c.Cluster.Runtime) == joinery.Systemd
	var registry criRegistry
	if len(c.Mirrors.Registries) > 0 {
		registry.ConfigPath = registryHostsDir
	}
	var v2 containerdV2
	v2.Plugins.CRI.Containerd, v2.Plugins.CRI.Registry, v2.Plugins.CRI.SandboxImage = runtimes, registry, c.SandboxImage
	var v3 containerdV3
	v3.Plugins.Runtime.Containerd, v3.Plugins.Images.Registry, v3.Plugins.Images.Pinned.Sandbox = runtimes, registry, c.SandboxImage

	v2File, v2Err := tomlFile("/etc/joinery/containerd-v2.toml", v2)
	v3File, v3Err := tomlFile("/etc/joinery/containerd-v3.toml", v3)
	files := []file{v2File, v3File}
	for _, name := range slices.Sorted(maps.Keys(c.Mirrors.Registries)) {
		// Written by hand, because the order of the tables is the order of the attempts.
		var hosts strings.Builder
		for _, mirror := range c.Mirrors.Registries[name] {
			fmt.Fprintf(&hosts, "[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", baseURL(mirror))
			if strings.Contains(baseURL(mirror)+"/", "/v2/") {
				hosts.WriteString("override_path = true\n") // Or containerd would add another /v2.
			}
		}
		files = append(files, file{Path: registryHostsDir + "/" + name + "/hosts.toml", Content: hosts.String()})
	}
	return files, errors.Join(v2Err, v3Err)
}

// tomlFile leaves out the headers of tables that hold only other tables.
func tomlFile[T any](path string, config T) (file, error) {
	text, err := toml.Marshal(config)
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), func(line string) bool { return line == "\n" })
	var content strings.Builder
	for i, line := range lines {
		if line[0] != '[' || i+1 < len(lines) && lines[i+1][0] != '[' {
			content.WriteString(line)
		}
	}
	return file{Path: path, Content: content.String()}, err
}
