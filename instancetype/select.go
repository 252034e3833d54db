package instancetype

import (
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// minNodeMemoryGiB is kubeadm's stated minimum for a machine. Below it the kubelet and runtime leave pods next to nothing.
const minNodeMemoryGiB = 2

// Requirements narrow a catalogue. The zero value allows every type that can be a node in any account, and a maximum of 0 is no limit.
type Requirements struct {
	// Names allows only these types, and Families only these prefixes, such as "bx2".
	Names, Families []string
	// AllowOptIn allows the types of [Type.OptIn] though neither Names nor Families has them.
	AllowOptIn                 bool
	Architecture               string
	MinCPU, MaxCPU             int
	MinMemoryGiB, MaxMemoryGiB int
	MinGPUs                    int
	// MaxGPUs is a limit unless it is nil; new(0) allows only types without a GPU.
	MaxGPUs *int
	// GPUManufacturer and GPUModel are compared without regard to case. "V100" matches "Tesla V100".
	GPUManufacturer, GPUModel string
	MinStorageGB              int
	MinBandwidthMbps          int
	// Zones allows only types that are offered in at least one of these.
	Zones []string
	// CapacityType defaults to OnDemand. Spot allows only types that are sold as
	// spot, and makes their spot price the one that is limited and ordered by.
	CapacityType CapacityType
	// MaxHourlyPrice is a limit if it is known. A type of unknown price never passes one.
	MaxHourlyPrice joinery.Price
	// Requests must fit in what Overhead leaves of the type for pods. A type of which it leaves nothing never fits.
	Requests joinery.Resources
	Overhead Overhead
}

// criteria is a set of requirements, in the order in which Check applies them.
type criteria uint32

const (
	byName criteria = 1 << iota
	byNodeFloor
	byArchitecture
	byFamily
	byOptIn
	byZone
	byCapacityType
	byMinCPU
	byMaxCPU
	byMinMemory
	byMaxMemory
	byMinGPUs
	byMaxGPUs
	byGPUKind
	byStorage
	byBandwidth
	byAllocatable
	byPrice
)

// unmet returns the requirements that the type fails. It does not allocate.
func (r *Requirements) unmet(t *Type) criteria {
	var failed criteria
	need := func(c criteria, met bool) {
		if !met {
			failed |= c
		}
	}
	need(byName, len(r.Names) == 0 || slices.Contains(r.Names, t.Name))
	need(byNodeFloor, t.MemoryGiB >= minNodeMemoryGiB && t.CPU > 0)
	need(byArchitecture, r.Architecture == "" || t.Architecture == r.Architecture)
	need(byFamily, len(r.Families) == 0 || slices.Contains(r.Families, t.Family))
	need(byOptIn, r.AllowOptIn || slices.Contains(r.Names, t.Name) || slices.Contains(r.Families, t.Family) || !t.OptIn())
	need(byZone, len(r.Zones) == 0 || slices.ContainsFunc(r.Zones, t.OfferedIn))
	need(byCapacityType, r.CapacityType == "" || r.CapacityType == OnDemand || r.CapacityType == Spot && t.Spot)
	need(byMinCPU, t.CPU >= r.MinCPU)
	need(byMaxCPU, r.MaxCPU == 0 || t.CPU <= r.MaxCPU)
	need(byMinMemory, t.MemoryGiB >= r.MinMemoryGiB)
	need(byMaxMemory, r.MaxMemoryGiB == 0 || t.MemoryGiB <= r.MaxMemoryGiB)
	need(byMinGPUs, t.GPUs >= r.MinGPUs)
	need(byMaxGPUs, r.MaxGPUs == nil || t.GPUs <= *r.MaxGPUs)
	need(byGPUKind, hasWord(t.GPUManufacturer, r.GPUManufacturer) && hasWord(t.GPUModel, r.GPUModel))
	need(byStorage, t.StorageGB >= r.MinStorageGB)
	need(byBandwidth, t.BandwidthMbps >= r.MinBandwidthMbps)
	need(byAllocatable, r.leavesRoom(t))
	need(byPrice, !r.MaxHourlyPrice.Known() || t.Price(r.CapacityType).Compare(r.MaxHourlyPrice) <= 0)
	return failed
}

func (r *Requirements) leavesRoom(t *Type) bool {
	if r.Overhead == (Overhead{}) && r.Requests == (joinery.Resources{}) {
		return true // The default overhead leaves something of any type above the floor.
	}
	left := r.Overhead.Allocatable(*t)
	return left.MilliCPU >= max(1, r.Requests.MilliCPU) && left.MemoryBytes >= max(1, r.Requests.MemoryBytes) &&
		left.EphemeralStorageBytes >= max(1, r.Requests.EphemeralStorageBytes)
}

// hasWord reports whether wanted is empty, the whole text or one of its words.
func hasWord(text, wanted string) bool {
	if wanted == "" || strings.EqualFold(text, wanted) {
		return true
	}
	for word := range strings.FieldsSeq(text) {
		if strings.EqualFold(word, wanted) {
			return true
		}
	}
	return false
}

// Select returns the types that meet the requirements, cheapest first and unpriced last,
// and otherwise in the order of Types. For up to 512 matches it allocates only its result.
func (c *Catalog) Select(r Requirements) []Type {
	matches := make([]*Type, 0, 512)
	for _, t := range c.ordered(r.CapacityType) {
		if r.unmet(t) == 0 {
			matches = append(matches, t)
		}
	}
	fits := make([]Type, len(matches))
	for i, t := range matches {
		fits[i] = *t
	}
	return fits
}
