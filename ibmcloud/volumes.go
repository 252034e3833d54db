package ibmcloud

import (
	"cmp"
	"context"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/vpc-go-sdk/vpcv1"
)

// VolumeSpec describes a volume that is created with an instance.
type VolumeSpec struct {
	// AttachmentName need only be unique within the instance. The volume's own name is left to IBM.
	AttachmentName string
	// SizeGB defaults to 100 for a data volume. For a boot volume give [Image.BootVolumeGB]. Profile defaults to "general-purpose".
	SizeGB  int64
	Profile string
	// IOPS and BandwidthMbps are for the profiles that let them be chosen.
	IOPS, BandwidthMbps int64
	EncryptionKeyCRN    string
	// Keep leaves the volume behind when the instance is deleted.
	Keep bool
	Tags []string
}

func (v *VolumeSpec) dataPrototype() vpcv1.VolumeAttachmentPrototype {
	boot := v.bootPrototype()
	return vpcv1.VolumeAttachmentPrototype{
		Name: boot.Name, DeleteVolumeOnInstanceDelete: boot.DeleteVolumeOnInstanceDelete,
		Volume: &vpcv1.VolumeAttachmentPrototypeVolume{
			Capacity: new(cmp.Or(v.SizeGB, 100)), Profile: boot.Volume.Profile, Iops: boot.Volume.Iops,
			Bandwidth: boot.Volume.Bandwidth, EncryptionKey: boot.Volume.EncryptionKey, UserTags: v.Tags,
		},
	}
}

// bootPrototype leaves an unset size to IBM, which knows the image's minimum.
func (v *VolumeSpec) bootPrototype() *vpcv1.VolumeAttachmentPrototypeInstanceByImageContext {
	volume := &vpcv1.VolumePrototypeInstanceByImageContext{
		Capacity: optional(v.SizeGB), Profile: &vpcv1.VolumeProfileIdentityByName{Name: new(cmp.Or(v.Profile, "general-purpose"))},
		Iops: optional(v.IOPS), Bandwidth: optional(v.BandwidthMbps), UserTags: v.Tags,
	}
	if v.EncryptionKeyCRN != "" {
		volume.EncryptionKey = &vpcv1.EncryptionKeyIdentityByCRN{CRN: &v.EncryptionKeyCRN}
	}
	return &vpcv1.VolumeAttachmentPrototypeInstanceByImageContext{Name: optional(v.AttachmentName), DeleteVolumeOnInstanceDelete: new(!v.Keep), Volume: volume}
}

// Volume is a block storage volume.
type Volume struct {
	ID        string
	Tags      []string
	CreatedAt time.Time
}

// UnattachedVolumes returns the region's volumes that have the tag and belong to no instance.
func (c *Client) UnattachedVolumes(ctx context.Context, tag string) ([]Volume, error) {
	volumes, err := listAll(ctx, c, "list_volumes", func(start *string) (*vpcv1.VolumeCollection, *core.DetailedResponse, error) {
		return c.vpc.ListVolumesWithContext(ctx, &vpcv1.ListVolumesOptions{Start: start, Limit: new(pageLimit), Tag: &tag, AttachmentState: new("unattached")})
	}, func(p *vpcv1.VolumeCollection) ([]vpcv1.Volume, *vpcv1.PageLink) { return p.Volumes, p.Next })
	return convertAll(volumes, func(v *vpcv1.Volume) Volume { return Volume{value(v.ID), v.UserTags, time.Time(value(v.CreatedAt))} }), err
}

// DeleteVolume deletes a volume. IBM refuses one that is attached.
func (c *Client) DeleteVolume(ctx context.Context, id string) error {
	response, err := c.vpc.DeleteVolumeWithContext(ctx, &vpcv1.DeleteVolumeOptions{ID: &id})
	return c.failure(ctx, "delete_volume", response, err)
}
