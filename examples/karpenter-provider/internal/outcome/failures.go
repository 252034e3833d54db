package outcome

import (
	"context"
	"slices"
	"strings"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/metrics"
	"github.com/joinery/joinery/join"
)

// keptFailures is how many failures a class's status holds.
const keptFailures = 5

// Show puts a failure on the claim as a condition and an event, and returns the claim as it is then.
// Karpenter may overwrite the condition, so repeat the call for as long as the failure lasts.
func (t *Tracker) Show(ctx context.Context, claim *karpv1.NodeClaim, failure join.Failure) (*karpv1.NodeClaim, error) {
	message := failure.String()
	if len(failure.Log) > 0 {
		message += "\nThe end of the machine's log:\n" + strings.Join(failure.Log, "\n")
	}
	if cloud.Condition(claim, v1alpha1.ConditionJoinFailed).Message == message {
		return claim, nil
	}
	t.Recorder.Publish(events.Event{
		InvolvedObject: claim.DeepCopy(),
		Type:           corev1.EventTypeWarning,
		Reason:         v1alpha1.ConditionJoinFailed,
		Message:        failure.String(),
		DedupeValues:   []string{string(claim.UID), string(failure.Step)},
	})
	shown := withoutFailure(claim)
	since := metav1.NewTime(t.Clock.Now())
	if first := cloud.TrueSince(claim, v1alpha1.ConditionJoinFailed); !first.IsZero() {
		since.Time = first
	}
	shown.Status.Conditions = append(shown.Status.Conditions, status.Condition{
		Type:               v1alpha1.ConditionJoinFailed,
		Status:             metav1.ConditionTrue,
		Reason:             reasonOf(failure.Step),
		Message:            message,
		ObservedGeneration: claim.Generation,
		LastTransitionTime: since,
	})
	return shown, t.patchStatus(ctx, claim, shown)
}

func withoutFailure(claim *karpv1.NodeClaim) *karpv1.NodeClaim {
	cleared := claim.DeepCopy()
	cleared.Status.Conditions = slices.DeleteFunc(cleared.Status.Conditions, func(condition status.Condition) bool {
		return condition.Type == v1alpha1.ConditionJoinFailed
	})
	return cleared
}

func (t *Tracker) patchStatus(ctx context.Context, claim, changed *karpv1.NodeClaim) error {
	return t.Client.Status().Patch(ctx, changed, client.MergeFromWithOptions(claim, client.MergeFromWithOptimisticLock{}))
}

// reasonOf spells a step as a condition's reason: "kubelet-start" becomes "KubeletStart".
func reasonOf(step join.Step) string {
	var reason strings.Builder
	for word := range strings.SplitSeq(string(step), "-") {
		if slices.Contains([]string{"cni", "dns", "tcp", "tls"}, word) {
			word = strings.ToUpper(word)
		}
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return reason.String()
}

// GiveUp shows and counts a failure that will not heal, and returns the claim as it is then. It may be repeated.
func (t *Tracker) GiveUp(ctx context.Context, claim *karpv1.NodeClaim, failure join.Failure) (*karpv1.NodeClaim, error) {
	if err := t.Count(ctx, claim, failure); err != nil {
		return nil, err
	}
	claim, err := t.Show(ctx, claim, failure)
	if err != nil || claim.Annotations[v1alpha1.AnnotationFailedStep] != "" {
		return claim, err
	}
	return cloud.Change(ctx, t.Client, claim, func(changed *karpv1.NodeClaim) {
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, v1alpha1.AnnotationFailedStep, string(failure.Step))
	})
}

// Clear takes a failure that has healed off a claim that has not been given up.
func (t *Tracker) Clear(ctx context.Context, claim *karpv1.NodeClaim) error {
	if !cloud.IsTrue(claim, v1alpha1.ConditionJoinFailed) || claim.Annotations[v1alpha1.AnnotationFailedStep] != "" {
		return nil
	}
	return t.patchStatus(ctx, claim, withoutFailure(claim))
}

// End gives the launch up and deletes its claim, with an event of the given reason. It leaves a node
// that runs workloads, as some do that tolerate its taints or need no GPU, so call it again until they have gone.
func (t *Tracker) End(ctx context.Context, claim *karpv1.NodeClaim, reason string, failure join.Failure) error {
	claim, err := t.GiveUp(ctx, claim, failure)
	if err != nil {
		return err
	}
	if isInUse, err := cloud.RunsWorkloads(ctx, t.Client, claim.Status.NodeName); isInUse || err != nil {
		return err
	}
	if err := t.keepIfAsked(ctx, claim); err != nil {
		return err
	}
	return cloud.End(ctx, t.Client, t.Recorder, claim, reason, failure.Message)
}

// Count tells the breaker, the class and the metrics that the launch has failed. It makes no call, and counts a claim once.
func (t *Tracker) Count(ctx context.Context, claim *karpv1.NodeClaim, failure join.Failure) error {
	className := claim.Spec.NodeClassRef.Name
	breaker, err := t.Breaker(ctx, className, poolOf(claim))
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	record := t.classes[className]
	if record == nil || t.counted[t.instanceName(claim)] || claim.Annotations[v1alpha1.AnnotationFailedStep] != "" {
		return nil
	}
	t.counted[t.instanceName(claim)] = true
	breaker.Failed(t.instanceName(claim), failure)
	metrics.LaunchFailures.WithLabelValues(className, poolOf(claim), string(failure.Step)).Inc()
	log.FromContext(ctx).Info("the launch has failed", "NodeClaim", claim.Name, "step", failure.Step, "cause", failure.Message)

	latest := v1alpha1.LaunchFailure{
		Time:       metav1.NewTime(t.Clock.Now()).Rfc3339Copy(),
		NodeClaim:  claim.Name,
		NodePool:   poolOf(claim),
		ProviderID: claim.Status.ProviderID,
		Profile:    claim.Labels[corev1.LabelInstanceTypeStable],
		Zone:       claim.Labels[corev1.LabelTopologyZone],
		Subnet:     claim.Annotations[v1alpha1.AnnotationSubnet],
		Image:      claim.Status.ImageID,
		Generation: generationOf(claim),
		Step:       string(failure.Step),
		Message:    failure.Message,
		Log:        failure.Log,
	}
	record.failures = slices.Concat([]v1alpha1.LaunchFailure{latest}, record.failures[:min(len(record.failures), keptFailures-1)])
	return nil
}
