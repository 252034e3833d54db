package provider

import (
	"errors"
	"fmt"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/placement"
)

// choice is what to launch, and where.
type choice struct {
	instancetype.Type
	capacityType instancetype.CapacityType
	slot         *placement.Slot
}

func (c choice) offering() instancetype.Offering {
	return instancetype.Offering{Type: c.Name, Zone: c.slot.Zone, CapacityType: c.capacityType}
}

// choose reserves a place for the cheapest type that both the claim and the class allow.
func (p *Provider) choose(claim *karpv1.NodeClaim, class *nodeclass.Resolved) (choice, error) {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	refusal := errors.New("no profile of the class meets the claim's requirements and requests")
	for i, offered := range p.offersOf(claim.Spec.NodeClassRef.Name, class).types {
		if wanted.Intersects(offered.Requirements) != nil || !resources.Fits(claim.Spec.Resources.Requests, offered.Allocatable()) {
			continue
		}
		var zones []string
		for _, offering := range offered.Offerings.Available().Compatible(wanted) {
			zones = append(zones, offering.Zone())
		}
		if len(zones) == 0 {
			refusal = errors.New("every profile that fits is sold out, over quota or without a free address in the zones that the claim allows")
			continue
		}
		node := p.placed(claim, "")
		slot, err := p.Placer.Reserve(placement.Request{ID: node.ID, Group: node.Group, Zones: zones, Subnets: class.Subnets})
		if err == nil {
			return choice{class.Types[i], instancetype.OnDemand, slot}, nil
		}
		refusal = fmt.Errorf("placing %s: %w", offered.Name, err)
	}
	return choice{}, refusal
}
