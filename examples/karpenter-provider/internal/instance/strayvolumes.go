package instance

import (
	"context"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/ledger"
	"github.com/joinery/joinery/ibmcloud"
)

// volumeListing is the outcome of listing one region's unattached volumes that have this cluster's tag.
type volumeListing struct {
	volumes []ibmcloud.Volume
	err     error
}

// listVolumes lists the regions of the VPCs that answered, by name.
func (c *Collector) listVolumes(ctx context.Context, listings []vpcListing) map[string]volumeListing {
	byRegion := map[string]volumeListing{}
	for _, listed := range listings {
		region := listed.vpc.Region
		if _, done := byRegion[region]; done || listed.err != nil {
			continue
		}
		var volumes []ibmcloud.Volume
		ibm, err := c.Account.Client(ctx, region)
		if err == nil {
			volumes, err = ibm.UnattachedVolumes(ctx, c.Owner.Tag())
		}
		byRegion[region] = volumeListing{volumes: volumes, err: err}
	}
	return byRegion
}

// findStrayVolumes returns the volumes that are due for deletion because their instance is gone.
func (c *Collector) findStrayVolumes(listings []vpcListing, volumes map[string]volumeListing, used usage, launched ledger.Contents) []orphan {
	existing := map[string]bool{}
	unanswered := map[ledger.VPC]bool{}
	for _, listed := range listings {
		unanswered[listed.vpc] = listed.err != nil
		for _, instance := range listed.instances {
			existing[instance.Name] = true
		}
	}
	var due []orphan
	seen := map[string]bool{}
	for region, listed := range volumes {
		for _, volume := range listed.volumes {
			name := c.Owner.InstanceOf(volume.Tags)
			vpc := ledger.VPC{Region: region, ID: launched.Launches[name].ID}
			mayBeUsed := used.claimed[name] || used.liveNodes[name] != nil || existing[name] || unanswered[vpc]
			if name == "" || mayBeUsed || !isOurs(launched, name, volume.CreatedAt) {
				continue
			}
			seen[volume.ID] = true
			if c.isDue(&c.unusedVolumes, volume.ID, volume.CreatedAt) {
				due = append(due, orphan{id: volume.ID, instanceName: name, vpc: vpc})
			}
		}
	}
	c.unusedVolumes.RefuteAllBut(seen)
	return due
}
