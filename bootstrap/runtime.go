package bootstrap

import (
	"cmp"

	"github.com/joinery/joinery"
)

// nodeRuntime is what differs between container runtimes.
type nodeRuntime struct {
	// unit names both the program and its systemd unit.
	unit, socket string
	// script defines install_runtime and configure_runtime for join.sh.
	script string
	// variables are further names and values for script.
	variables [][2]string
	// The repositories that have its packages. An empty aptRepo means the distribution's own.
	aptRepo, rpmRepo, rpmKey string
	files                    func(Config) ([]file, error)
}

func runtimeOf(c Config) nodeRuntime {
	runtime := containerdRuntime(c.Cluster.Runtime)
	if c.Cluster.Runtime.Name == joinery.CRIO {
		runtime = crioRuntime(c.kubeletVersion().Minor())
	}
	if mirror := baseURL(c.Mirrors.Packages); mirror != "" {
		runtime.aptRepo, runtime.rpmRepo, runtime.rpmKey = mirror, mirror, mirror+"/repodata/repomd.xml.key"
	}
	return runtime
}

func cgroupDriver(runtime joinery.Runtime) joinery.CgroupDriver {
	return cmp.Or(runtime.CgroupDriver, joinery.Systemd)
}
