package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/joinery/joinery/ibmcloud"
)

// Watcher follows all pending instances with shared list calls, and ends a failed launch
// at once: IBM reports a lack of capacity only after it has accepted the create.
// It also tags instances, which a create cannot. It is not safe for concurrent use.
type Watcher struct {
	*Provider
	// settled has the instances that are running and tagged, by ID.
	settled map[string]bool
}

// Pass looks once. It makes no call while nothing is pending.
func (w *Watcher) Pass(ctx context.Context) error {
	claims, err := w.claims(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(claims, w.isPending) {
		return nil
	}
	found, err := w.survey(ctx)
	if err != nil {
		return err
	}
	settled, untagged := map[string]bool{}, map[string][]ibmcloud.Instance{}
	for _, f := range found {
		switch {
		case f.claim == nil || !w.isPending(f.claim):
			settled[f.ID] = w.settled[f.ID]
		case f.gone:
			err = errors.Join(err, w.endLaunch(ctx, f, "it no longer exists"))
		case f.LaunchFailure() != "":
			w.avoid(f)
			err = errors.Join(err, w.endLaunch(ctx, f, f.LaunchFailure()))
		case f.Status == ibmcloud.StatusRunning:
			untagged[f.region] = append(untagged[f.region], f.Instance)
		}
	}
	w.settled = settled
	for region, instances := range untagged {
		err = errors.Join(err, w.tag(ctx, region, instances))
	}
	return err
}

func (w *Watcher) isPending(claim *karpv1.NodeClaim) bool {
	return claim.DeletionTimestamp == nil && instanceID(claim) != "" && !w.settled[instanceID(claim)]
}

func (w *Watcher) avoid(failed sighting) {
	if failed.LaunchFailure() == ibmcloud.ReasonNoAddress {
		w.Placer.MarkFull(failed.Subnet)
		return
	}
	w.Account.Region(failed.region).Shortages.Mark(offeringOf(failed.Instance))
}

// endLaunch deletes the claim, upon which Karpenter deletes the instance and schedules the pods again.
func (w *Watcher) endLaunch(ctx context.Context, failed sighting, cause string) error {
	claim := failed.claim.DeepCopy()
	message := fmt.Sprintf("Instance %s (%s in %s) will not become a node: %s",
		failed.ID, claim.Labels[corev1.LabelInstanceTypeStable], claim.Labels[corev1.LabelTopologyZone], cause)
	log.FromContext(ctx).Info(message, "NodeClaim", claim.Name)
	w.Recorder.Publish(events.Event{InvolvedObject: claim, Type: corev1.EventTypeWarning, Reason: "InstanceFailed", Message: message})
	return client.IgnoreNotFound(w.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}))
}

func (w *Watcher) tag(ctx context.Context, region string, instances []ibmcloud.Instance) error {
	ibm, err := w.Account.Client(ctx, region)
	if err != nil {
		return err
	}
	ids, crns := map[string]string{}, make([]string, len(instances))
	for i, instance := range instances {
		ids[instance.CRN], crns[i] = instance.ID, instance.CRN
	}
	tagged, err := ibm.AttachTags(ctx, crns, []string{w.Owner.Tag()})
	if errors.Is(err, ibmcloud.ErrForbidden) {
		tagged = crns // Ownership is in the name, so go on without tags and say so once.
	}
	for _, crn := range tagged {
		w.settled[ids[crn]] = true
	}
	return err
}
