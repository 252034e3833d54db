package instancetype

import (
	"cmp"
	"math"

	"github.com/joinery/joinery"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

// Overhead says what part of a machine pods cannot have. The zero value is a cautious default.
type Overhead struct {
	// VMMemoryFraction is the share of memory that firmware and the kernel keep
	// before the kubelet counts any. The default is 0.075.
	VMMemoryFraction float64
	// BootVolumeGB is the size of the root disk. The default is IBM's, 100.
	BootVolumeGB int
	// MaxPods defaults to the kubelet's 110.
	MaxPods int32
}

// Capacity returns what a node of the type is expected to report as its capacity, erring low.
func (o Overhead) Capacity(t Type) joinery.Resources {
	const filesystemPercent = 90 // Of decimal gigabytes, after boot partitions and metadata.
	memoryMiB := math.Floor(float64(t.MemoryGiB) * 1024 * (1 - cmp.Or(o.VMMemoryFraction, 0.075)))
	return joinery.Resources{
		MilliCPU:              int64(t.CPU) * 1000,
		MemoryBytes:           int64(memoryMiB) * mib,
		EphemeralStorageBytes: int64(cmp.Or(o.BootVolumeGB, 100)) * 1e9 * filesystemPercent / 100 / mib * mib,
	}
}

// Kubelet returns the settings that the type's kubelet must be given for Allocatable to hold.
func (o Overhead) Kubelet(t Type) joinery.KubeletResources {
	maxPods := cmp.Or(o.MaxPods, 110)
	// The figures that EKS and GKE publish: 255 MiB and 11 MiB a pod, but at most a quarter of a small machine.
	memory := min((255+11*int64(maxPods))*mib, int64(t.MemoryGiB)*gib/4)
	return joinery.KubeletResources{
		MaxPods:      maxPods,
		KubeReserved: joinery.Resources{MilliCPU: reservedMilliCPU(t.CPU), MemoryBytes: memory, EphemeralStorageBytes: gib},
		EvictionHard: joinery.Resources{MemoryBytes: 100 * mib, EphemeralStorageBytes: o.Capacity(t).EphemeralStorageBytes / 10 / mib * mib},
	}
}

// Allocatable returns what is left of the type for pods.
func (o Overhead) Allocatable(t Type) joinery.Resources {
	left, kubelet := o.Capacity(t), o.Kubelet(t)
	for _, kept := range []joinery.Resources{kubelet.KubeReserved, kubelet.SystemReserved, kubelet.EvictionHard} {
		left.MilliCPU = max(0, left.MilliCPU-kept.MilliCPU)
		left.MemoryBytes = max(0, left.MemoryBytes-kept.MemoryBytes)
		left.EphemeralStorageBytes = max(0, left.EphemeralStorageBytes-kept.EphemeralStorageBytes)
	}
	return left
}

// reservedMilliCPU is 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
func reservedMilliCPU(cores int) int64 {
	between := func(from, to int) int64 { return int64(max(0, min(cores, to)-from)) }
	return 60*between(0, 1) + 10*between(1, 2) + 5*between(2, 4) + (5*between(4, cores)+1)/2
}
