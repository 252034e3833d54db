package bootstrap

import (
	"github.com/pelletier/go-toml/v2"

	"github.com/joinery/joinery"
)

// containerdConfig is version 2 of the format, which containerd 1.x reads and 2.x converts.
type containerdConfig struct {
	Version int `toml:"version"`
	Plugins struct {
		CRI struct {
			Containerd struct {
				Runtimes struct {
					Runc struct {
						Type    string `toml:"runtime_type"`
						Options struct {
							SystemdCgroup bool `toml:"SystemdCgroup"`
						} `toml:"options"`
					} `toml:"runc"`
				} `toml:"runtimes"`
			} `toml:"containerd"`
		} `toml:"io.containerd.grpc.v1.cri"`
	} `toml:"plugins"`
}

// containerdFile is staged outside /etc/containerd, where it would make the package's installation ask a question.
func containerdFile(runtime joinery.Runtime) (file, error) {
	config := containerdConfig{Version: 2}
	runc := &config.Plugins.CRI.Containerd.Runtimes.Runc
	runc.Type = "io.containerd.runc.v2"
	runc.Options.SystemdCgroup = cgroupDriver(runtime) == "systemd"
	content, err := toml.Marshal(config)
	return file{Path: "/etc/joinery/containerd.toml", Content: string(content)}, err
}
