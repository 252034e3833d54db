package instance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/metrics"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/placement"
)

const (
	// restInterval is how often instances are listed while none is coming or going.
	restInterval = 30 * time.Second
	// manyInstances take so many pages that they are listed at every other pass only.
	manyInstances  = 300
	concurrentEnds = 50
)

// Watcher follows all instances with shared list calls. It ends a failed launch at once, since IBM
// reports a lack of capacity only after it has accepted the create, and replaces a node whose
// instance has stopped or gone. It also tags instances, which a create cannot. It is not safe for concurrent use.
type Watcher struct {
	*Tracker
	Placer *placement.Placer
	// Urgent has a rate limit of its own, so that ending a claim does not wait behind a burst's writes.
	Urgent client.Writer
	// started has the instances that were seen running, and tagged those that need no more tags, by ID.
	started, tagged map[string]bool
	// ended has the instances whose claims it has deleted, which a busy cluster's cache is slow to show.
	ended    map[string]bool
	lookedAt time.Time
	skipNext bool
}

// Pass looks once, if an instance is coming or going, or a look is due.
func (w *Watcher) Pass(ctx context.Context) error {
	if w.skipNext {
		w.skipNext = false
		return nil
	}
	claims, err := cloud.Claims(ctx, w.Client)
	if err != nil {
		return err
	}
	isDue := w.Clock.Since(w.lookedAt) >= restInterval
	if !slices.ContainsFunc(claims, func(c *karpv1.NodeClaim) bool {
		id := cloud.InstanceID(c)
		return isLive(c) && (isDue || !w.started[id]) || w.inventory.awaitsRemoval(id)
	}) {
		return nil
	}
	found, err := w.survey(ctx)
	if err != nil {
		return err
	}
	w.lookedAt, w.skipNext = w.Clock.Now(), len(found) > manyInstances
	started, tagged, untagged := map[string]bool{}, map[string]bool{}, map[string][]sighting{}
	var (
		ending errgroup.Group
		mu     sync.Mutex
		ended  = map[string]bool{}
	)
	ending.SetLimit(concurrentEnds)
	end := func(f sighting, cause string) {
		ending.Go(func() (err error) {
			if !w.ended[f.ID] {
				err = w.end(ctx, f, cause)
			}
			mu.Lock()
			defer mu.Unlock()
			ended[f.ID] = err == nil
			return err
		})
	}
	for _, f := range found {
		if f.claim == nil || !isLive(f.claim) {
			continue
		}
		started[f.ID], tagged[f.ID] = w.started[f.ID] || f.Status == ibmcloud.StatusRunning, w.tagged[f.ID]
		switch {
		case f.gone:
			end(f, "it no longer exists")
		case f.LaunchFailure() != "" && f.claim.Status.NodeName == "":
			if !w.ended[f.ID] {
				w.avoid(f)
			}
			end(f, f.LaunchFailure())
		case f.Interruption() != "":
			if f.Spot {
				w.Account.Region(f.region).Shortages.Mark(cloud.OfferingOf(f.Instance))
			}
			end(f, "it is "+f.Interruption())
		case f.Status == ibmcloud.StatusRunning && !tagged[f.ID]:
			if !w.started[f.ID] {
				w.Placer.RecordSuccess(f.Zone)
			}
			class := f.claim.Spec.NodeClassRef.Name
			untagged[class] = append(untagged[class], f)
		}
	}
	w.started, w.tagged = started, tagged
	for class, instances := range untagged {
		err = errors.Join(err, w.tag(ctx, class, instances))
	}
	err = errors.Join(err, ending.Wait())
	w.ended = ended
	return err
}

func isLive(claim *karpv1.NodeClaim) bool {
	return claim.DeletionTimestamp == nil && cloud.InstanceID(claim) != ""
}

func (w *Watcher) avoid(failed sighting) {
	metrics.Launches.WithLabelValues(failed.claim.Spec.NodeClassRef.Name, "failed_later").Inc()
	if failed.LaunchFailure() == ibmcloud.ReasonNoAddress {
		w.Placer.MarkFull(failed.Subnet)
		return
	}
	w.Account.Region(failed.region).Shortages.Mark(cloud.OfferingOf(failed.Instance))
	w.Placer.RecordFailure(failed.Zone)
}

func (w *Watcher) end(ctx context.Context, f sighting, cause string) error {
	reason, outcome := "InstanceFailed", "will not become a node"
	if f.claim.Status.NodeName != "" {
		reason, outcome = "InstanceInterrupted", "is being replaced"
	}
	message := fmt.Sprintf("Instance %s (%s in %s) %s: %s", f.ID, f.claim.Labels[corev1.LabelInstanceTypeStable], f.claim.Labels[corev1.LabelTopologyZone], outcome, cause)
	log.FromContext(ctx).Info(message, "NodeClaim", f.claim.Name)
	return cloud.End(ctx, w.Urgent, w.Recorder, f.claim, reason, message)
}

// tag gives one class's instances their tags, a hundred to a call.
func (w *Watcher) tag(ctx context.Context, className string, instances []sighting) error {
	class := w.Classes.Get(className)
	if class == nil {
		return nil
	}
	ids, crns := map[string]string{}, map[string][]string{}
	for _, f := range instances {
		ids[f.CRN], crns[f.region] = f.ID, append(crns[f.region], f.CRN)
	}
	for region, batch := range crns {
		ibm, err := w.Account.Client(ctx, region)
		if err != nil {
			return err
		}
		tagged, err := ibm.AttachTags(ctx, batch, append([]string{w.Owner.Tag()}, class.Tags...))
		if errors.Is(err, ibmcloud.ErrForbidden) {
			tagged = batch // Ownership is in the name, so go on without tags and say so once.
		}
		for _, crn := range tagged {
			w.tagged[ids[crn]] = true
		}
		if err != nil {
			return err
		}
	}
	return nil
}
