package instance

import (
	"context"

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
		ibm, err := c.Tracker.Account.Client(ctx, region)
		if err == nil {
			volumes, err = ibm.UnattachedVolumes(ctx, c.Tracker.Owner.Tag())
		}
		byRegion[region] = volumeListing{volumes: volumes, err: err}
	}
	return byRegion
}
