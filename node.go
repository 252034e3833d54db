package joinery

// OS is a node's operating system, as its label kubernetes.io/os gives it.
type OS string

// The operating systems.
const (
	Linux   OS = "linux"
	Windows OS = "windows"
)

// Runtime is the container runtime of a cluster's nodes.
type Runtime struct {
	Name         RuntimeName  `json:"name"`
	Version      string       `json:"version"`
	CgroupDriver CgroupDriver `json:"cgroupDriver,omitempty"`
}

// RuntimeName is a container runtime, as nodes report it. They may report one that has no constant.
type RuntimeName string

// The runtimes that a new node can be given.
const (
	Containerd RuntimeName = "containerd"
	CRIO       RuntimeName = "cri-o"
)

// CgroupDriver is how the kubelet and the runtime manage cgroups. The two must agree.
type CgroupDriver string

// The cgroup drivers.
const (
	Systemd  CgroupDriver = "systemd"
	Cgroupfs CgroupDriver = "cgroupfs"
)
