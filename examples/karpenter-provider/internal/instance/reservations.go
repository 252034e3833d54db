package instance

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

// detachedAfter is how long lists must show a running instance without its reservation. It spans several of them.
const detachedAfter = 90 * time.Second

// FollowReservations keeps consolidation from moving work off reserved nodes, and relabels those whose reservation has ended
// as on-demand. It makes no call to IBM.
func (t *Tracker) FollowReservations(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, t.Client)
	for _, claim := range claims {
		if isLive(claim) && claim.Status.NodeName != "" && claim.Labels[v1alpha1.LabelReservationID] != "" {
			err = errors.Join(err, client.IgnoreNotFound(t.followReservation(ctx, claim)))
		}
	}
	return err
}

func (t *Tracker) followReservation(ctx context.Context, claim *karpv1.NodeClaim) error {
	var node corev1.Node
	if err := t.Client.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, &node); err != nil {
		return err
	}
	hasWork, err := cloud.RunsWorkloads(ctx, t.Client, claim.Status.NodeName)
	if err != nil {
		return err
	}
	isDetached := t.isDetached(claim)
	changed := node.DeepCopy()
	// The annotation would hold back the replacement of a drifted node too.
	guard(changed, hasWork && !isDetached && !cloud.IsTrue(claim, karpv1.ConditionTypeDrifted))
	if isDetached {
		labelAsOnDemand(changed)
	}
	if isDetached || len(changed.Annotations) != len(node.Annotations) {
		err = t.Client.Patch(ctx, changed, client.MergeFrom(&node))
	}
	if err != nil || !isDetached {
		return err
	}
	// The claim goes last, since its label is what brings the next pass here.
	if _, err := cloud.Change(ctx, t.Client, claim, func(changed *karpv1.NodeClaim) { labelAsOnDemand(changed) }); err != nil {
		return err
	}
	t.Account.ReleaseReservation(t.instanceName(claim))
	cloud.Warn(t.Recorder, claim, "ReservationEnded", "The instance has left reservation "+claim.Labels[v1alpha1.LabelReservationID]+", and is now charged on demand")
	return nil
}

func (t *Tracker) isDetached(claim *karpv1.NodeClaim) bool {
	id := cloud.InstanceID(claim)
	listed, isKnown := t.inventory.lookUp(id, t.Clock.Now())
	if !isKnown {
		return false
	}
	if listed.Status != ibmcloud.StatusRunning || listed.Reservation != "" {
		t.detached.Refute(id)
		return false
	}
	return t.detached.Observe(id, t.Clock.Now()) >= detachedAfter
}

// guard leaves a user's own annotation alone.
func guard(node *corev1.Node, isWanted bool) {
	switch {
	case isWanted && !metav1.HasAnnotation(node.ObjectMeta, karpv1.DoNotDisruptAnnotationKey):
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, karpv1.DoNotDisruptAnnotationKey, "true")
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1alpha1.AnnotationReservationGuard, "true")
	case !isWanted && metav1.HasAnnotation(node.ObjectMeta, v1alpha1.AnnotationReservationGuard):
		delete(node.Annotations, karpv1.DoNotDisruptAnnotationKey)
		delete(node.Annotations, v1alpha1.AnnotationReservationGuard)
	}
}

func labelAsOnDemand(object client.Object) {
	labels := object.GetLabels()
	labels[karpv1.CapacityTypeLabelKey] = karpv1.CapacityTypeOnDemand
	delete(labels, v1alpha1.LabelReservationID)
}
