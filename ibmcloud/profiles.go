package ibmcloud

import (
	"cmp"
	"context"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/vpc-go-sdk/vpcv1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/instancetype"
)

// Profiles returns the region's instance profiles, without prices. One that cannot be understood is skipped with a warning.
func (c *Client) Profiles(ctx context.Context) ([]instancetype.Type, joinery.Report, error) {
	profiles, err := listAll(ctx, c, "list_instance_profiles", func(start *string) (*vpcv1.InstanceProfileCollection, *core.DetailedResponse, error) {
		return c.vpc.ListInstanceProfilesWithContext(ctx, &vpcv1.ListInstanceProfilesOptions{Start: start, Limit: new(pageLimit)})
	}, func(p *vpcv1.InstanceProfileCollection) ([]vpcv1.InstanceProfile, *vpcv1.PageLink) {
		return p.Profiles, p.Next
	})

	var types []instancetype.Type
	var report joinery.Report
	for _, t := range convertAll(profiles, convertProfile) {
		if t.Name == "" || t.CPU <= 0 || t.MemoryGiB <= 0 || t.Architecture == "" {
			report.AddWarning("instancetype.malformed", t.Name, "the profile has no name, vCPU count, memory or architecture, so it is skipped", "")
			continue
		}
		types = append(types, t)
	}
	return types, report, err
}

// convertProfile takes a field that can vary at its default, which is what a create without it gets.
func convertProfile(p *vpcv1.InstanceProfile) instancetype.Type {
	t := instancetype.Type{Name: value(p.Name), Architecture: value(value(p.VcpuArchitecture).Value), Zones: zoneNames(p.Zones)}
	// The SDK decodes every variant into the base struct.
	if f, ok := p.VcpuCount.(*vpcv1.InstanceProfileVcpu); ok {
		t.CPU = int(value(cmp.Or(f.Value, f.Default, f.Min)))
	}
	if f, ok := p.Memory.(*vpcv1.InstanceProfileMemory); ok {
		t.MemoryGiB = int(value(cmp.Or(f.Value, f.Default, f.Min)))
	}
	if f, ok := p.GpuCount.(*vpcv1.InstanceProfileGpu); ok {
		t.GPUs = int(value(cmp.Or(f.Value, f.Default, f.Min)))
	}
	if makers := value(p.GpuManufacturer).Values; len(makers) > 0 {
		t.GPUManufacturer = strings.ToLower(makers[0])
	}
	return t
}
