package nodeclass

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/internal/suggest"
	"github.com/joinery/joinery/placement"
)

func identifySubnet(s joinery.Subnet) v1alpha1.Resource {
	return v1alpha1.Resource{ID: s.ID, Name: s.Name}
}

func (r *resolution) resolveSubnets(ctx context.Context) (report joinery.Report, err error) {
	readAt := r.Clock.Now()
	if r.allSubnets, err = r.ibm.Subnets(ctx, r.VPC.ID); err != nil {
		return nil, err
	}
	slices.SortFunc(r.allSubnets, func(a, b joinery.Subnet) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name)) })
	r.Placer.SetSubnets(r.allSubnets, readAt)

	strategy := ptr.Deref(r.Spec.PlacementStrategy, v1alpha1.PlacementStrategy{})
	selection := ptr.Deref(strategy.SubnetSelection, v1alpha1.SubnetSelection{})
	r.Placement.Strategy, r.Placement.MinFreeIPs = cmp.Or(placement.Strategy(strategy.ZoneBalance), placement.Balanced), int(selection.MinimumAvailableIPs)
	r.subnets = slices.Clone(r.allSubnets)
	if report, err = r.keepNamed(ctx); err == nil && !report.HasErrors() {
		report, err = r.keepTagged(ctx, tagList(selection.RequiredTags))
	}
	if err != nil {
		return nil, err
	}
	r.class.Status.Subnets = nil
	if report.HasErrors() {
		return report, nil
	}

	var full []string
	for _, subnet := range r.subnets {
		r.Subnets, r.Zones = append(r.Subnets, subnet.ID), slices.Compact(append(r.Zones, subnet.Zone))
		r.class.Status.Subnets = append(r.class.Status.Subnets, v1alpha1.Subnet{Resource: identifySubnet(subnet), Zone: subnet.Zone})
		if subnet.Unavailable != "" {
			full = append(full, fmt.Sprintf("%s (it is %s)", subnet.Name, subnet.Unavailable))
		} else if subnet.AvailableIPs < max(1, r.Placement.MinFreeIPs) {
			full = append(full, subnet.Name)
		}
	}
	for _, subnet := range r.allSubnets {
		if !slices.Contains(r.Subnets, subnet.ID) {
			r.ExcludedSubnets = append(r.ExcludedSubnets, subnet.ID)
		}
	}
	r.Placement.Subnets = r.Subnets
	if len(full) > 0 {
		add := report.AddWarning
		if len(full) == len(r.subnets) {
			add = report.AddError
		}
		add("nodeclass.subnet-full", "spec.subnet", "too few addresses are free in "+strings.Join(full, ", "), "add a subnet, or free some")
	}
	return waive(r.class, report), nil
}

// keepNamed narrows the subnets to the spec's subnet and zone.
func (r *resolution) keepNamed(ctx context.Context) (report joinery.Report, _ error) {
	if wanted := r.Spec.Subnet; wanted != "" {
		subnet, ok := lookUp(&report, "spec.subnet", "subnet", wanted, r.subnets, identifySubnet)
		if !ok {
			everywhere, err := r.ibm.Subnets(ctx, "")
			if i := slices.IndexFunc(everywhere, func(s joinery.Subnet) bool { return s.ID == wanted || s.Name == wanted }); i >= 0 {
				report[0].Code, report[0].Message = "nodeclass.subnet-vpc", fmt.Sprintf("the subnet is in VPC %s, not in %s", everywhere[i].VPC, r.VPC.Name)
			}
			return report, err
		}
		r.subnets = []joinery.Subnet{subnet}
	}
	zone := cmp.Or(r.Spec.Zone, r.Placement.PinnedZone)
	var otherZones []string
	r.subnets = slices.DeleteFunc(r.subnets, func(s joinery.Subnet) bool {
		otherZones = append(otherZones, s.Zone)
		return zone != "" && s.Zone != zone
	})
	switch {
	case len(r.subnets) > 0:
	case r.Spec.Subnet != "":
		report.AddError("nodeclass.subnet-zone", "spec.subnet", fmt.Sprintf("the subnet is in %s, and nodes must be in %s", otherZones[0], zone), "leave spec.subnet or spec.zone out")
	case zone != "":
		report.AddError("nodeclass.not-found", "spec.zone", "the VPC has no subnet in "+zone, suggest.Fix(zone, otherZones))
	default:
		report.AddError("nodeclass.not-found", "spec.vpc", "the VPC has no subnet", "create one in each zone")
	}
	return report, nil
}

func (r *resolution) keepTagged(ctx context.Context, required []string) (report joinery.Report, _ error) {
	if len(required) == 0 {
		return nil, nil
	}
	var kept []joinery.Subnet
	for _, subnet := range r.subnets {
		tags, err := r.ibm.SubnetTags(ctx, r.VPC, subnet)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(required, func(tag string) bool { return !slices.Contains(tags, strings.ToLower(tag)) }) {
			kept = append(kept, subnet)
		}
	}
	if r.subnets = kept; len(kept) == 0 {
		report.AddError("nodeclass.not-found", "spec.placementStrategy.subnetSelection.requiredTags", "no subnet has the tags "+strings.Join(required, ", "), "tag one, or require fewer")
	}
	return report, nil
}
