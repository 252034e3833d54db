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

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/metrics"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/outcome"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/refusal"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ledger"
	"github.com/joinery/joinery/join"
	"github.com/joinery/joinery/placement"
)

const (
	// restInterval is how often instances are listed while none is coming or going.
	// It leaves time to list a large VPC and still notice an interruption within 30 seconds.
	restInterval = 27 * time.Second
	// manyInstances take two pages. Each such number adds an Interval between lists, up to mostIntervals,
	// so that a large VPC costs no more pages a minute than a small one.
	manyInstances  = 200
	mostIntervals  = 5
	concurrentEnds = 50
	// startingFor is how long a new instance may be stopped without a reason. IBM's Terraform provider takes that for starting.
	startingFor = 2 * time.Minute
)

// Watcher follows all instances with shared list calls. It ends a failed launch at once, since IBM
// reports a lack of capacity only after it has accepted the create, and replaces a node whose
// instance has stopped or gone. It also tags instances, which a create cannot.
//
// Passes may overlap. Each leaves out the VPCs that an earlier one is still busy with, so a slow VPC delays no other.
type Watcher struct {
	Tracker  *Tracker
	Placer   *placement.Placer
	Refusals *refusal.Log
	Outcomes *outcome.Tracker
	// Urgent has a rate limit of its own, so that ending a claim does not wait behind a burst's writes.
	Urgent client.Writer
	// Interval is the least time between two lists of a VPC. Passes may come more often.
	Interval time.Duration

	mu   sync.Mutex
	vpcs map[ledger.VPC]*vpcWatch
}

// vpcWatch is what the Watcher remembers of one VPC. The maps are by instance ID.
type vpcWatch struct {
	busy sync.Mutex
	// started has the instances that were last seen running.
	started map[string]bool
	// tagged has the tags that each instance and volume was given, by CRN.
	tagged map[string]string
	// ended has the instances whose claims it has deleted, which a busy cluster's cache is slow to show.
	ended    map[string]bool
	lookedAt time.Time
	// notBefore is the earliest time of the next list.
	notBefore time.Time
	// tagsRefusedAt is when IBM last denied the right to tag.
	tagsRefusedAt time.Time
}

// Pass looks at each VPC in which an instance is coming or going, or a look is due.
func (w *Watcher) Pass(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, w.Tracker.Client)
	if err != nil {
		return err
	}
	inUse := map[ledger.VPC]bool{}
	for _, claim := range claims {
		if cloud.InstanceID(claim) != "" && vpcOf(claim).ID != "" {
			inUse[vpcOf(claim)] = true
		}
	}
	var passes errgroup.Group
	for vpc := range inUse {
		passes.Go(func() error { return w.passOver(ctx, vpc, claims) })
	}
	return passes.Wait()
}

func (w *Watcher) watchOf(vpc ledger.VPC) *vpcWatch {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.vpcs == nil {
		w.vpcs = map[ledger.VPC]*vpcWatch{}
	}
	if w.vpcs[vpc] == nil {
		w.vpcs[vpc] = &vpcWatch{}
	}
	return w.vpcs[vpc]
}

func (w *Watcher) passOver(ctx context.Context, vpc ledger.VPC, claims []*karpv1.NodeClaim) error {
	watch := w.watchOf(vpc)
	if !watch.busy.TryLock() {
		return nil
	}
	defer watch.busy.Unlock()
	startedAt := w.Tracker.Clock.Now()
	// A pass comes a moment early as often as late, and must not wait for the next then.
	soon := startedAt.Add(w.Interval / 10)
	if soon.Before(watch.notBefore) {
		return nil
	}
	isDue := soon.Sub(watch.lookedAt) >= restInterval
	needsLook := func(claim *karpv1.NodeClaim) bool {
		id := cloud.InstanceID(claim)
		return vpcOf(claim) == vpc && (isLive(claim) && (isDue || !watch.started[id]) || w.Tracker.inventory.awaitsRemoval(id))
	}
	if !slices.ContainsFunc(claims, needsLook) {
		return nil
	}
	watch.notBefore = startedAt.Add(w.Interval)
	observed, err := w.Tracker.listVPC(ctx, vpc, claims)
	if err != nil {
		return fmt.Errorf("listing the instances of VPC %s: %w", vpc.ID, err)
	}
	watch.lookedAt = startedAt
	intervals := min(1+len(observed)/manyInstances, mostIntervals)
	watch.notBefore = startedAt.Add(time.Duration(intervals) * w.Interval)

	var running, troubled []observedInstance
	started := map[string]bool{}
	for _, instance := range observed {
		switch {
		case instance.claim == nil || !isLive(instance.claim):
		case instance.Status == ibmcloud.StatusRunning:
			if !watch.started[instance.ID] && instance.claim.Status.NodeName == "" {
				w.Placer.RecordSuccess(instance.Zone)
			}
			started[instance.ID] = true
			running = append(running, instance)
		case instance.gone || w.troubleOf(instance.Instance, instance.claim) != "":
			troubled = append(troubled, instance)
		case !instance.unlisted:
			// One that is stopped for an image needs no close watching.
			started[instance.ID] = watch.started[instance.ID]
		}
	}
	watch.started = started
	return errors.Join(w.endAll(ctx, watch, troubled), w.tagAll(ctx, vpc, watch, running))
}

func isLive(claim *karpv1.NodeClaim) bool {
	return claim.DeletionTimestamp == nil && cloud.InstanceID(claim) != ""
}

// troubleOf returns why the instance will not be a working node, or "".
func (w *Watcher) troubleOf(instance ibmcloud.Instance, claim *karpv1.NodeClaim) string {
	if claim.Status.NodeName == "" {
		if failure := instance.LaunchFailure(); failure != "" {
			return failure
		}
		if instance.Status == ibmcloud.StatusStopped && len(instance.Reasons) == 0 && w.Tracker.Clock.Since(instance.CreatedAt) < startingFor {
			return ""
		}
	}
	if interruption := instance.Interruption(); interruption != "" {
		return "it is " + interruption
	}
	return ""
}

func (w *Watcher) endAll(ctx context.Context, watch *vpcWatch, troubled []observedInstance) error {
	ended := make([]bool, len(troubled))
	var ending errgroup.Group
	ending.SetLimit(concurrentEnds)
	for i, instance := range troubled {
		if watch.ended[instance.ID] {
			ended[i] = true
			continue
		}
		ending.Go(func() (err error) {
			ended[i], err = w.endIfConfirmed(ctx, instance)
			return err
		})
	}
	err := ending.Wait()
	watch.ended = map[string]bool{}
	for i, instance := range troubled {
		watch.ended[instance.ID] = ended[i]
	}
	return err
}

// endIfConfirmed asks for the instance by its ID, so that one wrong list ends nothing.
func (w *Watcher) endIfConfirmed(ctx context.Context, instance observedInstance) (ended bool, _ error) {
	claim := instance.claim
	cause := "it no longer exists"
	if !instance.gone {
		cause = w.troubleOf(instance.Instance, claim)
		again, err := w.Tracker.instance(ctx, cloud.RegionOf(claim), instance.ID)
		if errors.Is(err, ibmcloud.ErrNotFound) {
			return false, nil // If that is true, lists will lack it, and it is handled as missing.
		}
		if err != nil || w.troubleOf(again, claim) == "" {
			return false, err
		}
	}
	// The claim was read before the list. If it has been deleted since, the instance is going at the provider's own request.
	var current karpv1.NodeClaim
	if err := w.Tracker.Client.Get(ctx, client.ObjectKeyFromObject(claim), &current); err != nil || current.DeletionTimestamp != nil {
		return false, client.IgnoreNotFound(err)
	}
	w.avoid(instance)

	reason := "InstanceFailed"
	fate := "will not become a node"
	if claim.Status.NodeName != "" {
		reason = "InstanceInterrupted"
		fate = "is being replaced"
	}
	message := fmt.Sprintf("Instance %s (%s in %s) %s: %s",
		instance.ID, claim.Labels[corev1.LabelInstanceTypeStable], claim.Labels[corev1.LabelTopologyZone], fate, cause)
	log.FromContext(ctx).Info(message, "NodeClaim", claim.Name)
	if !cloud.IsInitialized(claim) && !isShortage(instance) {
		if err := w.Outcomes.Count(ctx, claim, join.Failure{Step: join.StepInstance, Message: message}); err != nil {
			return false, err
		}
	}
	err := cloud.End(ctx, w.Urgent, w.Tracker.Recorder, claim, reason, message)
	return err == nil, err
}

// isShortage reports whether IBM had no room for the instance or took it back, which says nothing about its class.
func isShortage(instance observedInstance) bool {
	if instance.LaunchFailure() == "" {
		return isPreempted(instance)
	}
	return slices.Contains([]ibmcloud.Cause{ibmcloud.CauseCapacity, ibmcloud.CauseSubnetFull, ibmcloud.CauseQuota}, instance.FailureCause())
}

// isPreempted takes any spot instance that is deleted, since IBM may have finished before a list could show the reason.
func isPreempted(instance observedInstance) bool {
	deleted := instance.gone || instance.Status == ibmcloud.StatusDeleting
	return instance.Spot && (deleted || slices.Contains(instance.Reasons, "stopped_by_preemption"))
}

// avoid keeps the replacement from meeting the same end.
func (w *Watcher) avoid(instance observedInstance) {
	claim := instance.claim
	offering := cloud.OfferingOf(instance.Instance)
	if instance.LaunchFailure() == "" || claim.Status.NodeName != "" {
		if isPreempted(instance) {
			w.Tracker.Account.Region(cloud.RegionOf(claim)).Shortages.Mark(offering)
		}
		return
	}
	className := claim.Spec.NodeClassRef.Name
	metrics.Launches.WithLabelValues(className, "failed_later").Inc()
	if class := w.Tracker.Classes.Get(className); class != nil {
		w.Refusals.Record(class, refusal.Failure{
			Cause:    instance.FailureCause(),
			Message:  instance.LaunchFailure(),
			Offering: offering,
			Subnet:   claim.Annotations[v1alpha1.AnnotationSubnet],
		})
	}
}
