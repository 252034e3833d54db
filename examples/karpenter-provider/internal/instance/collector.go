package instance

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

// orphanAge keeps the collector well away from launches in flight.
const orphanAge = 2 * time.Minute

// Collector deletes instances that have this cluster's name, in one of its VPCs, and no claim.
// It also deletes unattached volumes that were tagged to go with such an instance.
type Collector struct {
	*Tracker
	// Live reads from the API server, past the cache.
	Live client.Reader
	// DryRun only logs.
	DryRun bool
	// Limit is the most that one pass deletes.
	Limit int
}

// Pass collects once. A read that fails, even in part, deletes nothing.
func (c *Collector) Pass(ctx context.Context) error {
	found, err := c.survey(ctx, c.recentScopes()...)
	if err != nil {
		return err
	}
	var orphans []sighting
	for _, f := range found {
		if f.claim == nil && f.Status != ibmcloud.StatusDeleting && c.isOld(f.CreatedAt) {
			orphans = append(orphans, f)
		}
	}
	volumes, err := c.strayVolumes(ctx)
	if err != nil || len(orphans)+len(volumes) == 0 {
		return err
	}
	// The claims are read again after the cloud, and past the cache, so that none can be newer than this view.
	var claims karpv1.NodeClaimList
	if err := c.Live.List(ctx, &claims); err != nil {
		return err
	}
	held := map[string]bool{}
	for _, claim := range claims.Items {
		held[cloud.InstanceID(&claim)], held[c.instanceName(&claim)] = true, true
	}
	collected := 0
	for _, orphan := range orphans {
		if held[orphan.ID] || held[orphan.Name] || collected >= c.Limit {
			continue
		}
		ours, collectErr := c.collect(ctx, orphan)
		if err = errors.Join(err, collectErr); ours {
			collected++
		}
	}
	for _, volume := range volumes {
		if !held[volume.instance] && collected < c.Limit {
			collected++
			log.FromContext(ctx).Info("deleting a volume whose node is gone", "id", volume.id, "instance", volume.instance, "dry-run", c.DryRun)
			if !c.DryRun {
				err = errors.Join(err, volume.ibm.DeleteVolume(ctx, volume.id))
			}
		}
	}
	return err
}

type strayVolume struct {
	ibm          *ibmcloud.Client
	id, instance string
}

func (c *Collector) strayVolumes(ctx context.Context) (strays []strayVolume, _ error) {
	for region := range regionsOf(c.recentScopes()) {
		ibm, err := c.Account.Client(ctx, region)
		if err != nil {
			return nil, err
		}
		volumes, err := ibm.UnattachedVolumes(ctx, c.Owner.Tag())
		if err != nil {
			return nil, err
		}
		for _, volume := range volumes {
			if instance := c.Owner.InstanceOf(volume.Tags); instance != "" && c.isOld(volume.CreatedAt) {
				strays = append(strays, strayVolume{ibm, volume.ID, instance})
			}
		}
	}
	return strays, nil
}

func (c *Collector) isOld(createdAt time.Time) bool {
	return !createdAt.IsZero() && c.Clock.Since(createdAt) >= orphanAge
}

func (c *Collector) collect(ctx context.Context, orphan sighting) (ours bool, err error) {
	ibm, err := c.Account.Client(ctx, orphan.region)
	if err != nil {
		return false, err
	}
	tags, err := ibm.Tags(ctx, orphan.CRN)
	if err != nil || c.Owner.Disputed(tags) {
		return false, err
	}
	log.FromContext(ctx).Info("deleting an instance that has no NodeClaim", "instance", orphan.Name, "id", orphan.ID, "dry-run", c.DryRun)
	if c.DryRun {
		return true, nil
	}
	if err := ibm.DeleteInstance(ctx, orphan.ID); !errors.Is(err, ibmcloud.ErrNotFound) && !errors.Is(err, ibmcloud.ErrConflict) {
		return true, err
	}
	return true, nil
}
