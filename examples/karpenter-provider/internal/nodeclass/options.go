package nodeclass

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

func identifyResource(r ibmcloud.Resource) v1alpha1.Resource { return v1alpha1.Resource(r) }

// resolveLaunchOptions asks IBM only about the fields that are set, so that unused ones need no permission.
func (r *resolution) resolveLaunchOptions(ctx context.Context) (joinery.Report, error) {
	report := r.readTagsAndVolumes()
	report = append(report, r.sizeBootVolume()...)
	r.Instance.AllowIPSpoofing = r.Spec.AllowIPSpoofing
	if len(r.Spec.SSHKeys) > 0 {
		keys, err := r.ibm.SSHKeys(ctx)
		if err != nil {
			return nil, err
		}
		for i, name := range r.Spec.SSHKeys {
			if key, ok := lookUp(&report, fmt.Sprintf("spec.sshKeys[%d]", i), "SSH key", name, keys, identifyResource); ok {
				r.Instance.SSHKeys = append(r.Instance.SSHKeys, key.ID)
			}
		}
		r.Instance.SSHKeys = slices.Compact(slices.Sorted(slices.Values(r.Instance.SSHKeys)))
	}
	if r.Spec.ResourceGroup != "" {
		groups, err := r.ibm.ResourceGroups(ctx, r.VPC.Account)
		if err != nil {
			return nil, err
		}
		group, _ := lookUp(&report, "spec.resourceGroup", "resource group", r.Spec.ResourceGroup, groups, identifyResource)
		r.Instance.ResourceGroup = group.ID
	}
	if r.Spec.PlacementTarget != "" {
		targets, err := r.ibm.PlacementTargets(ctx)
		if err != nil {
			return nil, err
		}
		target, _ := lookUp(&report, "spec.placementTarget", "dedicated host or placement group", r.Spec.PlacementTarget, targets,
			func(t ibmcloud.PlacementTarget) v1alpha1.Resource { return v1alpha1.Resource{ID: t.ID, Name: t.Name} })
		r.Instance.PlacementTarget, r.Placement.PinnedZone, r.NoSpot = target.ID, target.Zone, target.Zone != ""
		r.hostProfiles = target.Profiles
		if target.Zone != "" && r.Spec.Zone != "" && target.Zone != r.Spec.Zone {
			report.AddError("nodeclass.subnet-zone", "spec.placementTarget", fmt.Sprintf("the host is in %s, and spec.zone is %s", target.Zone, r.Spec.Zone), "leave spec.zone out")
		}
	}
	return report, nil
}

func (r *Resolved) readTagsAndVolumes() (report joinery.Report) {
	check := func(path string, tags []string) []string {
		for _, tag := range tags {
			if err := ibmcloud.CheckTag(tag); err != nil {
				report.AddError("nodeclass.invalid", path, err.Error(), "correct it")
			}
		}
		return tags
	}
	r.Tags = check("spec.tags", tagList(r.Spec.Tags))
	for i, mapping := range r.Spec.BlockDeviceMappings {
		volume := ibmcloud.VolumeSpec{AttachmentName: mapping.DeviceName}
		if v := mapping.VolumeSpec; v != nil {
			volume.SizeGB, volume.Profile, volume.IOPS, volume.BandwidthMbps = v.Capacity, v.Profile, v.IOPS, v.Bandwidth
			volume.EncryptionKeyCRN, volume.Keep = v.EncryptionKeyID, v.DeleteOnTermination != nil && !*v.DeleteOnTermination
			volume.Tags = check(fmt.Sprintf("spec.blockDeviceMappings[%d].volumeSpec.tags", i), v.Tags)
		}
		if mapping.RootVolume {
			r.Instance.BootVolume = volume
		} else {
			r.Instance.DataVolumes = append(r.Instance.DataVolumes, volume)
		}
	}
	return report
}

// sizeBootVolume always states a size, since IBM's default depends on the image and the overhead must not.
func (r *Resolved) sizeBootVolume() (report joinery.Report) {
	boot := &r.Instance.BootVolume
	if boot.SizeGB == 0 {
		boot.SizeGB = r.Image.BootVolumeGB()
	}
	if boot.SizeGB < r.Image.MinimumGB {
		report.AddError("nodeclass.invalid", "spec.blockDeviceMappings",
			fmt.Sprintf("the root volume has %d GB, and %s needs at least %d GB", boot.SizeGB, r.Image.Name, r.Image.MinimumGB), "raise its capacity, or leave that out")
	}
	return report
}

func tagList(tags map[string]string) (list []string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, key+":"+tags[key])
	}
	return list
}
