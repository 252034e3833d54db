package capi

import (
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/tkg"
)

// machineSpec is the same in both versions.
type machineSpec struct {
	Template      string `json:"template"`
	OS            string `json:"os"`
	CloneMode     string `json:"cloneMode"`
	Server        string `json:"server,omitempty"`
	Thumbprint    string `json:"thumbprint,omitempty"`
	Datacenter    string `json:"datacenter,omitempty"`
	Folder        string `json:"folder,omitempty"`
	ResourcePool  string `json:"resourcePool,omitempty"`
	Datastore     string `json:"datastore,omitempty"`
	StoragePolicy string `json:"storagePolicyName,omitempty"`
	CPUs          int32  `json:"numCPUs"`
	MemoryMiB     int32  `json:"memoryMiB"`
	DiskGiB       int32  `json:"diskGiB"`
	Network       struct {
		Devices []networkDevice `json:"devices"`
	} `json:"network"`
}

type networkDevice struct {
	NetworkName string `json:"networkName"`
	DHCP4       bool   `json:"dhcp4,omitempty"`
	DHCP6       bool   `json:"dhcp6,omitempty"`
}

func (c Config) machineSpec(p Pool) machineSpec {
	s := c.VSphere
	spec := machineSpec{
		Template: p.Template, OS: "Linux", CloneMode: s.CloneMode, Server: s.Server, Thumbprint: s.Thumbprint,
		Datacenter: s.Datacenter, Folder: s.Folder, ResourcePool: s.ResourcePool, Datastore: p.Datastore, StoragePolicy: s.StoragePolicy,
		CPUs: p.CPUs, MemoryMiB: p.MemoryMiB, DiskGiB: p.DiskGiB,
	}
	if p.OS == joinery.Windows {
		// This spelling has the provider cut the VM's name, and so the host name, to the 15 characters that Windows allows.
		spec.OS = "Windows"
	}
	family := tkg.FamilyOf(c.Cluster.PodCIDRs)
	spec.Network.Devices = []networkDevice{{p.Network, family != "ipv6", strings.Contains(family, "ipv6")}}
	return spec
}
