package cloud

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

// IndexInstanceName finds a NodeClaim of ours by the name that its instance and its Node have, or will have.
const IndexInstanceName = "instanceName"

// IsOurs reports whether the claim is for an IBMNodeClass of this provider.
func IsOurs(claim *karpv1.NodeClaim) bool {
	ref := claim.Spec.NodeClassRef
	return ref != nil && ref.Group == v1alpha1.Group && ref.Kind == v1alpha1.Kind
}

// Claims returns our claims. They may share memory with the cache, so copy one before changing it.
func Claims(ctx context.Context, reader client.Reader) ([]*karpv1.NodeClaim, error) {
	var list karpv1.NodeClaimList
	if err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var ours []*karpv1.NodeClaim
	for i := range list.Items {
		if IsOurs(&list.Items[i]) {
			ours = append(ours, &list.Items[i])
		}
	}
	return ours, nil
}

// InstanceName returns the name that the claim's instance and Node have, or will have.
func InstanceName(owner ibmcloud.Owner, claim *karpv1.NodeClaim) string {
	return owner.InstanceName(claim.Labels[karpv1.NodePoolLabelKey], string(claim.UID))
}

// InstanceID returns "" for a claim that has not launched, or that has no VPC instance.
func InstanceID(claim *karpv1.NodeClaim) string {
	id, _ := ibmcloud.ParseProviderID(claim.Status.ProviderID)
	if claim.Annotations[v1alpha1.AnnotationIKSLaunch] != "" {
		return ""
	}
	return id.InstanceID
}

// RegionOf returns the region of a claim that has launched.
func RegionOf(claim *karpv1.NodeClaim) string { return claim.Labels[corev1.LabelTopologyRegion] }

// Change patches a claim, and fails if it has changed since it was read.
func Change(ctx context.Context, writer client.Writer, claim *karpv1.NodeClaim, change func(*karpv1.NodeClaim)) (*karpv1.NodeClaim, error) {
	changed := claim.DeepCopy()
	change(changed)
	return changed, writer.Patch(ctx, changed, client.MergeFromWithOptions(claim, client.MergeFromWithOptimisticLock{}))
}

// Warn leaves an event on the claim. The recorder drops repeats of one reason for a while.
func Warn(recorder events.Recorder, claim *karpv1.NodeClaim, reason, message string) {
	recorder.Publish(events.Event{
		InvolvedObject: claim.DeepCopy(), Type: corev1.EventTypeWarning, Reason: reason, Message: message, DedupeValues: []string{string(claim.UID)},
	})
}

// End deletes the claim and says why, upon which Karpenter removes its machine and schedules the pods again.
func End(ctx context.Context, writer client.Writer, recorder events.Recorder, claim *karpv1.NodeClaim, reason, message string) error {
	Warn(recorder, claim, reason, message)
	return client.IgnoreNotFound(writer.Delete(ctx, claim.DeepCopy(), client.Preconditions{UID: &claim.UID}))
}
