package instancetype

import (
	"strings"

	"github.com/joinery/joinery"
)

// Type is a kind of machine, which IBM calls a profile. It is a plain value.
type Type struct {
	Name string `json:"name"`
	// Family is the name's prefix, such as "bx2". IBM's API uses the word for something broader ("balanced").
	Family string `json:"family"`
	// Architecture is spelled as in Kubernetes: "amd64" or "s390x".
	Architecture string `json:"architecture"`
	CPU          int    `json:"cpu"`
	MemoryGiB    int    `json:"memoryGiB"`
	GPUs         int    `json:"gpus"`
	// GPUManufacturer is lower-case, such as "nvidia".
	GPUManufacturer string `json:"gpuManufacturer,omitempty"`
	// Zones are where the hardware exists, whether or not any is free.
	Zones []string `json:"zones,omitempty"`
	// HourlyPrice is the on-demand price, without the boot volume or an OS licence.
	HourlyPrice joinery.Price `json:"hourlyPrice"`
}

// Size returns what follows the family in the name, such as "4x16".
func (t Type) Size() string {
	_, size, _ := strings.Cut(t.Name, "-")
	return size
}

// CapacityType is how a machine is bought, spelled as in Karpenter.
type CapacityType string

// The capacity types.
const (
	OnDemand CapacityType = "on-demand"
	Spot     CapacityType = "spot"
)

// Offering is a type in one zone, bought in one way.
type Offering struct {
	Type         string
	Zone         string
	CapacityType CapacityType
}
