package tanzu

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/joinery/joinery/internal/tkg"
	"github.com/joinery/joinery/proxy"
)

// Target is what deploys a cluster, and in which form.
type Target string

// The targets.
const (
	// TargetStandalone is a class-based cluster of a standalone management cluster.
	TargetStandalone Target = "standalone"
	// TargetSupervisor is a class-based cluster of a vSphere Supervisor.
	TargetSupervisor Target = "supervisor"
	// TargetTKC is a TanzuKubernetesCluster of a vSphere Supervisor.
	TargetTKC Target = "tkc"
)

// CNI is a cluster's pod network. It cannot be changed once the cluster exists.
type CNI string

// The CNIs.
const (
	CNIAntrea CNI = "antrea"
	CNICalico CNI = "calico"
	// CNINone leaves the cluster waiting until you install a CNI of your own.
	CNINone CNI = "none"
)

// Config is one workload cluster. Findings call each field by its variable in a flat configuration.
type Config struct {
	// Namespace defaults to "default".
	Name, Namespace string
	// Target defaults to TargetStandalone.
	Target Target
	// Release is the TKr, as v1.27.5+vmware.1-tkg.1 or v1.27.5---vmware.1-tkg.1.
	Release string
	// Class is the ClusterClass. The default is the target's own.
	Class string
	// CNI defaults to CNIAntrea. Only the chosen one's settings are used.
	CNI    CNI
	Antrea Antrea
	Calico Calico
	// IPFamily is "ipv4" (the default), "ipv6", "ipv4,ipv6" or "ipv6,ipv4". The CIDRs default to Tanzu's for it.
	IPFamily               string
	PodCIDRs, ServiceCIDRs []netip.Prefix
	// ServiceDomain defaults to "cluster.local".
	ServiceDomain string
	// Proxy has its list completed. It may hold no credentials, because a Cluster cannot take them from a Secret.
	Proxy           proxy.Settings
	SystemWideProxy bool
	// RoutablePods gives pods addresses that NSX routes without NAT.
	RoutablePods *NSX
	// VSphere is for TargetStandalone. Without it, everything but the Cluster is rendered.
	VSphere *VSphere
	// ControlPlane.Count defaults to 1.
	ControlPlane Machines
	// Workers is empty in a single-node cluster.
	Workers []Workers
	// NoSecretgen leaves out secretgen-controller, which a Windows-only cluster never has.
	NoSecretgen bool

	sources tkg.Sources
}

// Machines is a group of like nodes.
type Machines struct {
	Count int32
	// The sizes are for TargetStandalone. Zero keeps the class's default.
	CPUs, MemoryMiB, DiskGiB int32
	// The classes are for a Supervisor. Workers default to the control plane's.
	VMClass, StorageClass string
}

// Workers is one worker pool.
type Workers struct {
	Name string
	Machines
	Windows bool
	// Datastore and Network default to those in VSphere.
	Datastore, Network, FailureDomain string
	// MaxCount above zero hands the count to the cluster autoscaler.
	MinCount, MaxCount int32
}

// VSphere is where a standalone management cluster creates the machines.
type VSphere struct {
	Server, Username string
	Password         Secret
	Thumbprint       string
	Insecure         bool

	Datacenter, Datastore, Folder, ResourcePool, Network string
	Template, WindowsTemplate, StoragePolicy, CloneMode  string
	SSHAuthorizedKey                                     string
	// Endpoint is the API server's address. It may be empty if NSX Advanced Load Balancer provides one.
	Endpoint            string
	Port                int32
	AviProvidesEndpoint bool
}

// Secret is text that hides itself when it is printed or marshalled.
type Secret string

// Format hides the text under every verb.
func (s Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[hidden]") }

// MarshalText hides the text.
func (s Secret) MarshalText() ([]byte, error) { return fmt.Append(nil, s), nil }

func (c Config) hasWorkers(windows bool) bool {
	return slices.ContainsFunc(c.Workers, func(w Workers) bool { return w.Windows == windows })
}

func (c Config) hasWindows() bool { return c.hasWorkers(true) }

func (c Config) isSingleNode() bool { return len(c.Workers) == 0 && c.ControlPlane.Count == 1 }

func (c Config) metadata() tkg.Metadata { return tkg.Metadata{Name: c.Name, Namespace: c.Namespace} }

// workerKey is what findings call a field of a pool.
func workerKey(i int, field string) string { return fmt.Sprintf("workers[%d].%s", i, field) }
