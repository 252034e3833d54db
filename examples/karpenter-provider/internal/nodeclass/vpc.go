package nodeclass

import (
	"context"
	"fmt"
	"slices"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

// resolveVPC leaves the last VPC in the status when the lookup fails, since instances there are still ours to find.
func (r *resolution) resolveVPC(context.Context) (report joinery.Report, _ error) {
	identify := func(v ibmcloud.VPC) v1alpha1.Resource { return v1alpha1.Resource{ID: v.ID, Name: v.Name} }
	if vpc, ok := lookUp(&report, "spec.vpc", "VPC", r.Spec.VPC, r.vpcs, identify); ok {
		r.VPC, r.class.Status.VPC = vpc, new(identify(vpc))
		r.Instance.VPC = vpc.ID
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
	for i, name := range wanted {
		group, ok := lookUp(&report, fmt.Sprintf("spec.securityGroups[%d]", i), "security group", name, groups, identifyResource)
		if ok && !slices.Contains(r.Instance.SecurityGroups, group.ID) {
			r.Instance.SecurityGroups = append(r.Instance.SecurityGroups, group.ID)
			r.class.Status.SecurityGroups = append(r.class.Status.SecurityGroups, identifyResource(group))
		}
	}
	slices.Sort(r.Instance.SecurityGroups)
	return report, nil
}
