package launch

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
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

// candidate is a type that the claim could have, bought in one way at one price, with the zones where it can be had now.
type candidate struct {
	choice
	price joinery.Price
	zones []string
}

// typesFor returns the class's types as the scheduler saw them for this claim, in the order of class.Types.
func (l *Launcher) typesFor(claim *karpv1.NodeClaim, class *nodeclass.Resolved) ([]*cloudprovider.InstanceType, error) {
	types := l.offersOf(offersKey{class: class.Name, spot: asksForSpot(claim.Spec.Requirements)}, class).types
	pool := claim.Labels[karpv1.NodePoolLabelKey]
	if l.Overlays == nil || pool == "" {
		return types, nil
	}
	return l.Overlays.ApplyAll(pool, types)
}

// candidates returns what both the claim and the class allow, cheapest first.
func candidates(claim *karpv1.NodeClaim, class *nodeclass.Resolved, types []*cloudprovider.InstanceType) ([]candidate, error) {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	refusal := errors.New("no profile of the class meets the claim's requirements and requests")
	var all []candidate
	for i, offered := range types {
		if !mayUse(class, class.Types[i], claim.Spec.Requirements) {
			continue
		}
		if wanted.Intersects(offered.Requirements) != nil || !resources.Fits(claim.Spec.Resources.Requests, offered.Allocatable()) {
			continue
		}
		refusal = errors.New("every profile that fits is sold out, over quota, refused or without a free address in the zones that the claim allows")
		available := offered.Offerings.Available().Compatible(wanted)
		// At the same price, spot comes first.
		for _, capacityType := range []instancetype.CapacityType{instancetype.Spot, instancetype.OnDemand} {
			all = append(all, groupByPrice(choice{Type: class.Types[i], capacityType: capacityType}, available)...)
		}
	}
	if len(all) == 0 {
		return nil, refusal
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return a.price.Compare(b.price) })
	return all, nil
}

// groupByPrice makes one candidate of a choice's zones, or several if a NodeOverlay prices them differently.
func groupByPrice(chosen choice, offerings cloudprovider.Offerings) []candidate {
	var groups []candidate
	for _, offering := range offerings {
		if offering.CapacityType() != string(chosen.capacityType) {
			continue
		}
		price := priceOf(chosen.Type, chosen.capacityType)
		if offering.Price != dollars(price) {
			// A price that cannot be read stays unknown, and so comes last.
			price, _ = joinery.ParsePrice(strconv.FormatFloat(offering.Price, 'f', 9, 64))
		}
		i := slices.IndexFunc(groups, func(group candidate) bool { return group.price == price })
		if i < 0 {
			i = len(groups)
			groups = append(groups, candidate{choice: chosen, price: price})
		}
		groups[i].zones = append(groups[i].zones, offering.Zone())
	}
	return groups
}

// choose reserves a place. Balanced picks among the zones that have the cheapest candidate. The other
// strategies pick among all zones that have any, and the cheapest candidate there is taken.
func (l *Launcher) choose(claim *karpv1.NodeClaim, class *nodeclass.Resolved, types []*cloudprovider.InstanceType) (choice, error) {
	candidates, err := candidates(claim, class, types)
	node, request := l.placed(claim, ""), class.Placement
	request.ID, request.Group, request.Prices = node.ID, node.Group, map[string]joinery.Price{}
	cheapestIn := map[string]choice{}
	for _, c := range slices.Backward(candidates) {
		for _, zone := range c.zones {
			cheapestIn[zone], request.Prices[zone] = c.choice, c.price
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
