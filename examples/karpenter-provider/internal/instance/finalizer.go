package instance

import (
	"context"
	"errors"
	"slices"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ledger"
)

// AwaitsOrphans reports whether a deleted class is the last of a VPC that still has orphans. Once the class is
// gone, a user may well remove the provider.
func (c *Collector) AwaitsOrphans(ctx context.Context, class *v1alpha1.IBMNodeClass) (bool, error) {
	vpc, known := vpcOfClass(class)
	if !known || c.DryRun {
		return false, nil
	}
	var classes v1alpha1.IBMNodeClassList
	if err := c.Tracker.Client.List(ctx, &classes); err != nil {
		return false, err
	}
	if slices.ContainsFunc(classes.Items, func(other v1alpha1.IBMNodeClass) bool {
		otherVPC, _ := vpcOfClass(&other)
		return otherVPC == vpc && other.DeletionTimestamp == nil
	}) {
		return false, nil
	}
	launched, err := c.Ledger.Read(ctx)
	if err != nil {
		return false, err
	}
	claims, err := cloud.Claims(ctx, c.Tracker.Client)
	if err != nil {
		return false, err
	}
	claimed := c.Tracker.newClaimSet(claims)

	// A recent list that shows an orphan saves a call. One that shows none may be from before the orphan.
	lastListed, listedAt := c.Tracker.inventory.last(vpc)
	hadOrphan := c.hasOrphan(ctx, vpc, lastListed, claimed, launched)
	if hadOrphan && c.Tracker.Clock.Since(listedAt) < trustListFor {
		return true, nil
	}
	observed, err := c.Tracker.listVPC(ctx, vpc, nil)
	if err != nil {
		// Without a sign of an orphan the class can go, though its credentials no longer work.
		for name, launchedIn := range launched.Launches {
			if launchedIn == vpc && !claimed[name] && (hadOrphan || listedAt.IsZero()) {
				return false, err
			}
		}
		return false, nil
	}
	var instances []ibmcloud.Instance
	for _, instance := range observed {
		instances = append(instances, instance.Instance)
	}
	return c.hasOrphan(ctx, vpc, instances, claimed, launched), nil
}

func (c *Collector) hasOrphan(ctx context.Context, vpc ledger.VPC, instances []ibmcloud.Instance, claimed claimSet, launched ledger.Contents) bool {
	return slices.ContainsFunc(instances, func(instance ibmcloud.Instance) bool {
		if claimed.has(instance) || instance.Status == ibmcloud.StatusDeleting {
			return false
		}
		return launched.Launched(instance.Name, instance.CreatedAt) && !c.isDisputed(ctx, vpc, instance)
	})
}

// isDisputed reports whether the instance's tags name another owner, so that it will never be collected.
func (c *Collector) isDisputed(ctx context.Context, vpc ledger.VPC, instance ibmcloud.Instance) bool {
	ibm, err := c.Tracker.Account.Client(ctx, vpc.Region)
	if err != nil {
		return false
	}
	return errors.Is(ibm.CheckUndisputed(ctx, c.Tracker.Owner, ibmcloud.Orphan{InstanceCRN: instance.CRN}), ibmcloud.ErrDisputed)
}
