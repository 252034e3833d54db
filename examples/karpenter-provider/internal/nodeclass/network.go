package nodeclass

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/internal/suggest"
)

// resolveVPC leaves the last VPC in the status when the lookup fails, since instances there are still ours to find.
func (r *resolution) resolveVPC(context.Context) (report joinery.Report, _ error) {
	identify := func(v ibmcloud.VPC) v1alpha1.Resource { return v1alpha1.Resource{ID: v.ID, Name: v.Name} }
	if vpc, ok := lookUp(&report, "spec.vpc", "VPC", r.Spec.VPC, r.vpcs, identify); ok {
		r.VPC, r.class.Status.VPC = vpc, new(identify(vpc))
	}
	return report, nil
}

func (r *resolution) resolveSubnets(ctx context.Context) (report joinery.Report, _ error) {
	readAt := r.Clock.Now()
	subnets, err := r.ibm.Subnets(ctx, r.VPC.ID)
	if err != nil {
		return nil, err
	}
	r.Placer.SetSubnets(subnets, readAt)
	r.class.Status.Subnets = nil

	identify := func(s joinery.Subnet) v1alpha1.Resource { return v1alpha1.Resource{ID: s.ID, Name: s.Name} }
	if r.Spec.Subnet != "" {
		subnet, ok := lookUp(&report, "spec.subnet", "subnet", r.Spec.Subnet, subnets, identify)
		if !ok {
			return report, nil
		}
		subnets = []joinery.Subnet{subnet}
	}
	slices.SortFunc(subnets, func(a, b joinery.Subnet) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name)) })

	var otherZones []string
	for _, subnet := range subnets {
		if r.Spec.Zone != "" && subnet.Zone != r.Spec.Zone {
			otherZones = append(otherZones, subnet.Zone)
			continue
		}
		r.Subnets, r.Zones = append(r.Subnets, subnet.ID), slices.Compact(append(r.Zones, subnet.Zone))
		r.class.Status.Subnets = append(r.class.Status.Subnets, v1alpha1.Subnet{Resource: identify(subnet), Zone: subnet.Zone})
	}
	switch {
	case len(r.Subnets) > 0:
	case r.Spec.Subnet != "":
		report.AddError("nodeclass.subnet-zone", "spec.subnet", fmt.Sprintf("the subnet is in %s, and spec.zone is %s", otherZones[0], r.Spec.Zone), "leave spec.zone out")
	case r.Spec.Zone != "":
		report.AddError("nodeclass.not-found", "spec.zone", "the VPC has no subnet in "+r.Spec.Zone, suggest.Fix(r.Spec.Zone, otherZones))
	default:
		report.AddError("nodeclass.not-found", "spec.vpc", "the VPC has no subnet", "create one in each zone")
	}
	return report, nil
}

func (r *resolution) resolveSecurityGroups(ctx context.Context) (report joinery.Report, _ error) {
	groups, err := r.ibm.SecurityGroups(ctx, r.VPC.ID)
	if err != nil {
		return nil, err
	}
	wanted := r.Spec.SecurityGroups
	if len(wanted) == 0 {
		wanted = []string{r.VPC.DefaultSecurityGroup}
	}
	r.class.Status.SecurityGroups = nil
	identify := func(g ibmcloud.Resource) v1alpha1.Resource { return v1alpha1.Resource(g) }
	for i, name := range wanted {
		group, ok := lookUp(&report, fmt.Sprintf("spec.securityGroups[%d]", i), "security group", name, groups, identify)
		if ok && !slices.Contains(r.SecurityGroups, group.ID) {
			r.SecurityGroups = append(r.SecurityGroups, group.ID)
			r.class.Status.SecurityGroups = append(r.class.Status.SecurityGroups, identify(group))
		}
	}
	slices.Sort(r.SecurityGroups)
	return report, nil
}
