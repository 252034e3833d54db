package launch

import (
	"errors"
	"maps"
	"slices"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/joinery/joinery"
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

// candidate is a type that the claim could have, bought in one way, with the zones where it can be had now.
type candidate struct {
	choice
	zones []string
}

// candidates returns what both the claim and the class allow, cheapest first.
func (l *Launcher) candidates(claim *karpv1.NodeClaim, class *nodeclass.Resolved) ([]candidate, error) {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	refusal := errors.New("no profile of the class meets the claim's requirements and requests")
	var candidates []candidate
	for i, offered := range l.offersOf(offersKey{claim.Spec.NodeClassRef.Name, asksForSpot(claim.Spec.Requirements)}, class).types {
		if wanted.Intersects(offered.Requirements) != nil || !resources.Fits(claim.Spec.Resources.Requests, offered.Allocatable()) {
			continue
		}
		refusal = errors.New("every profile that fits is sold out, over quota or without a free address in the zones that the claim allows")
		zones := map[string][]string{}
		for _, offering := range offered.Offerings.Available().Compatible(wanted) {
			zones[offering.CapacityType()] = append(zones[offering.CapacityType()], offering.Zone())
		}
		for _, capacityType := range []instancetype.CapacityType{instancetype.Spot, instancetype.OnDemand} {
			if in := zones[string(capacityType)]; len(in) > 0 {
				candidates = append(candidates, candidate{choice{Type: class.Types[i], capacityType: capacityType}, in})
			}
		}
	}
	if len(candidates) == 0 {
		return nil, refusal
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.price().Compare(b.price()) })
	return candidates, nil
}

// choose reserves a place. Balanced picks among the zones that have the cheapest candidate. The other
// strategies pick among all zones that have any, and the cheapest candidate there is taken.
func (l *Launcher) choose(claim *karpv1.NodeClaim, class *nodeclass.Resolved) (choice, error) {
	candidates, err := l.candidates(claim, class)
	node, request := l.placed(claim, ""), class.Placement
	request.ID, request.Group, request.Prices = node.ID, node.Group, map[string]joinery.Price{}
	cheapestIn := map[string]choice{}
	for _, c := range slices.Backward(candidates) {
		for _, zone := range c.zones {
			cheapestIn[zone], request.Prices[zone] = c.choice, c.price()
		}
	}
	for _, c := range candidates {
		if request.Zones = c.zones; request.Strategy != placement.Balanced {
			request.Zones = slices.Collect(maps.Keys(cheapestIn))
		}
		var slot *placement.Slot
		if slot, err = l.Placer.Reserve(request); err == nil {
			chosen := cheapestIn[slot.Zone]
			chosen.slot = slot
			return chosen, nil
		}
	}
	return choice{}, err
}

func (c choice) price() joinery.Price { return priceOf(c.Type, c.capacityType) }
