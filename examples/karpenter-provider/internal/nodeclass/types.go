package nodeclass

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/instancetype"
)

// selectTypes narrows by the image and the zones only if those resolved, so that a wrong profile is reported beside them.
func (r *resolution) selectTypes(ctx context.Context) (joinery.Report, error) {
	catalog, err := r.Account.Region(r.Spec.Region).Catalog(ctx, r.ibm)
	if err != nil {
		return nil, err
	}
	requirements, field, report := requirementsOf(r.Spec)
	for _, finding := range catalog.Check(requirements) {
		finding.Path = field
		report = append(report, finding)
	}
	if report.HasErrors() {
		return report, nil
	}

	r.Types = catalog.Select(requirements)
	if architecture := r.Image.Architecture; architecture != "" {
		r.Types = slices.DeleteFunc(r.Types, func(t instancetype.Type) bool { return t.Architecture != architecture })
		if len(r.Types) == 0 {
			report.AddError("nodeclass.image-architecture", "spec.image",
				fmt.Sprintf("%s is for %s, and no profile that %s allows is", r.Image.Name, architecture, field), "change one of the two")
			return report, nil
		}
	}
	if len(r.Zones) > 0 && !slices.ContainsFunc(r.Types, func(t instancetype.Type) bool { return len(r.ZonesFor(t)) > 0 }) {
		report.AddError("instancetype.none-fits", field, "no allowed profile is offered with this image in "+strings.Join(r.Zones, ", "), "allow other profiles or zones")
	}
	return report, nil
}

// ZonesFor returns the class's zones that have both the type and the image.
func (r *Resolved) ZonesFor(t instancetype.Type) []string {
	lacks := func(zones []string, zone string) bool { return len(zones) > 0 && !slices.Contains(zones, zone) }
	return slices.DeleteFunc(slices.Clone(r.Zones), func(zone string) bool { return lacks(t.Zones, zone) || lacks(r.Image.Zones, zone) })
}

func requirementsOf(spec v1alpha1.IBMNodeClassSpec) (requirements instancetype.Requirements, field string, report joinery.Report) {
	if spec.InstanceProfile != "" {
		return instancetype.Requirements{Names: []string{spec.InstanceProfile}}, "spec.instanceProfile", nil
	}
	field = "spec.instanceRequirements"
	if asked := spec.InstanceRequirements; asked != nil {
		requirements = instancetype.Requirements{Architecture: asked.Architecture, MinCPU: int(asked.MinimumCPU), MinMemoryGiB: int(asked.MinimumMemory)}
		if asked.MaximumHourlyPrice != "" {
			var err error
			if requirements.MaxHourlyPrice, err = joinery.ParsePrice(asked.MaximumHourlyPrice); err != nil {
				report.AddError("nodeclass.invalid", field+".maximumHourlyPrice", err.Error(), "")
			}
		}
	}
	return requirements, field, report
}
