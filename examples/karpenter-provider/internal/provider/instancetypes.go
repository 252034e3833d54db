package provider

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/placement"
)

// unknownPrice stands in for a price that Karpenter's float cannot call unknown. It loses to any real one.
const unknownPrice = 1e6

// offers is a class's types in Karpenter's form, with what they were built from.
// Karpenter computes availability once for each object, so a change means new objects.
type offers struct {
	class     *nodeclass.Resolved
	shortages uint64
	openZones []string
	// types is in the order of class.Types.
	types []*cloudprovider.InstanceType
}

// GetInstanceTypes answers from memory.
func (p *Provider) GetInstanceTypes(_ context.Context, pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
	name := pool.Spec.Template.Spec.NodeClassRef.Name
	class := p.Classes.Get(name)
	if class == nil {
		// Never an empty list, which would make Karpenter replace healthy nodes.
		return nil, fmt.Errorf("IBMNodeClass %s is not resolved yet", name)
	}
	return slices.Clone(p.offersOf(name, class).types), nil // Karpenter sorts it in place.
}

func (p *Provider) offersOf(name string, class *nodeclass.Resolved) *offers {
	shortages := &p.Account.Region(class.Spec.Region).Shortages
	fresh := &offers{class: class, shortages: shortages.Version(), openZones: p.Placer.OpenZones(placement.Request{Subnets: class.Subnets})}

	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.offers[name]; old != nil && old.class == class && old.shortages == fresh.shortages && slices.Equal(old.openZones, fresh.openZones) {
		return old
	}
	for _, t := range class.Types {
		fresh.types = append(fresh.types, karpenterType(class, t, func(o instancetype.Offering) bool {
			return slices.Contains(fresh.openZones, o.Zone) && !shortages.Has(o)
		}))
	}
	if p.offers == nil {
		p.offers = map[string]*offers{}
	}
	p.offers[name] = fresh
	return fresh
}

func karpenterType(class *nodeclass.Resolved, t instancetype.Type, available func(instancetype.Offering) bool) *cloudprovider.InstanceType {
	kubelet, zones := class.Overhead.Kubelet(t), class.ZonesFor(t)
	out := &cloudprovider.InstanceType{
		Name:         t.Name,
		Requirements: scheduling.NewLabelRequirements(typeLabels(class.Spec.Region, t)),
		Capacity:     resourceList(class.Overhead.Capacity(t)),
		Overhead: &cloudprovider.InstanceTypeOverhead{
			KubeReserved: resourceList(kubelet.KubeReserved), SystemReserved: resourceList(kubelet.SystemReserved), EvictionThreshold: resourceList(kubelet.EvictionHard),
		},
	}
	out.Capacity[corev1.ResourcePods] = *resource.NewQuantity(int64(kubelet.MaxPods), resource.DecimalSI)
	if name, ok := gpuResource(t); ok {
		out.Capacity[name] = *resource.NewQuantity(int64(t.GPUs), resource.DecimalSI)
	}
	out.Requirements.Add(
		scheduling.NewRequirement(corev1.LabelTopologyZone, corev1.NodeSelectorOpIn, zones...),
		scheduling.NewRequirement(karpv1.CapacityTypeLabelKey, corev1.NodeSelectorOpIn, karpv1.CapacityTypeOnDemand),
		scheduling.NewRequirement(corev1.LabelWindowsBuild, corev1.NodeSelectorOpDoesNotExist),
	)
	for _, zone := range zones {
		offering := instancetype.Offering{Type: t.Name, Zone: zone, CapacityType: instancetype.OnDemand}
		out.Offerings = append(out.Offerings, &cloudprovider.Offering{
			Requirements: scheduling.NewLabelRequirements(offeringLabels(offering)), Price: dollars(t.HourlyPrice), Available: available(offering),
		})
	}
	return out
}

func typeLabels(region string, t instancetype.Type) map[string]string {
	return map[string]string{
		corev1.LabelInstanceTypeStable: t.Name,
		corev1.LabelArchStable:         t.Architecture,
		corev1.LabelOSStable:           string(corev1.Linux),
		corev1.LabelTopologyRegion:     region,
		v1alpha1.LabelInstanceFamily:   t.Family,
		v1alpha1.LabelInstanceSize:     t.Size(),
		v1alpha1.LabelInstanceCPU:      strconv.Itoa(t.CPU),
		v1alpha1.LabelInstanceMemory:   strconv.Itoa(t.MemoryGiB),
		v1alpha1.LabelInstanceGPUCount: strconv.Itoa(t.GPUs),
	}
}

func offeringLabels(o instancetype.Offering) map[string]string {
	return map[string]string{corev1.LabelInstanceTypeStable: o.Type, corev1.LabelTopologyZone: o.Zone, karpv1.CapacityTypeLabelKey: string(o.CapacityType)}
}

// gpuResource is the name under which the maker's device plugin offers its devices.
func gpuResource(t instancetype.Type) (corev1.ResourceName, bool) {
	name, ok := map[string]corev1.ResourceName{"nvidia": "nvidia.com/gpu", "amd": "amd.com/gpu", "intel": "habana.ai/gaudi"}[t.GPUManufacturer]
	return name, ok && t.GPUs > 0
}

func resourceList(r joinery.Resources) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(r.MilliCPU, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(r.MemoryBytes, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(r.EphemeralStorageBytes, resource.BinarySI),
	}
}

func dollars(price joinery.Price) float64 {
	if nanos, known := price.Nanos(); known {
		return float64(nanos) / 1e9
	}
	return unknownPrice
}
