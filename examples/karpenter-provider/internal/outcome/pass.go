package outcome

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/metrics"
	"github.com/joinery/joinery/join"
)

// JoinTimeout ends a launch without a node just before Karpenter would, which says nothing of the cause.
const JoinTimeout = 14*time.Minute + 30*time.Second

// group names a breaker.
type group struct {
	class string
	pool  string
}

// Pass tells the breakers how their launches have ended, and stores what has changed.
func (t *Tracker) Pass(ctx context.Context) error {
	breakers, err := t.currentBreakers(ctx)
	if err != nil {
		return err
	}
	// These are read before the claims, so a launch whose claim is missing has been deleted.
	inFlight := map[group][]join.Launch{}
	for key, breaker := range breakers {
		inFlight[key] = breaker.InFlight()
	}
	claims, err := cloud.Claims(ctx, t.Client)
	if err != nil {
		return err
	}
	byName := map[string]*karpv1.NodeClaim{}
	for _, claim := range claims {
		byName[t.instanceName(claim)] = claim
		if tidyErr := t.tidy(ctx, claim, breakers); !apierrors.IsConflict(tidyErr) {
			err = errors.Join(err, client.IgnoreNotFound(tidyErr))
		}
	}
	for key, launches := range inFlight {
		for _, launch := range launches {
			err = errors.Join(err, t.settle(ctx, breakers[key], launch, byName[launch.Node]))
		}
	}
	t.forgetAllBut(byName)
	return errors.Join(err, t.store(ctx))
}

// currentBreakers returns those that are in use, stored or have launches to restore.
func (t *Tracker) currentBreakers(ctx context.Context) (map[group]*Breaker, error) {
	var classes v1alpha1.IBMNodeClassList
	listErr := t.Client.List(ctx, &classes, client.UnsafeDisableDeepCopy)
	claims, err := cloud.Claims(ctx, t.Client)
	if err := errors.Join(listErr, err); err != nil {
		return nil, err
	}
	breakers := map[group]*Breaker{}
	for _, class := range classes.Items {
		for _, stored := range class.Status.CircuitBreakers {
			breakers[group{class: class.Name, pool: stored.NodePool}] = nil
		}
	}
	for _, claim := range claims {
		breakers[group{class: claim.Spec.NodeClassRef.Name, pool: poolOf(claim)}] = nil
	}
	t.mu.Lock()
	for name, record := range t.classes {
		for pool := range record.breakers {
			breakers[group{class: name, pool: pool}] = nil
		}
	}
	t.mu.Unlock()

	for key := range breakers {
		breakers[key], err = t.Breaker(ctx, key.class, key.pool)
		if apierrors.IsNotFound(err) {
			delete(breakers, key)
		} else if err != nil {
			return nil, err
		}
	}
	return breakers, nil
}

func (t *Tracker) settle(ctx context.Context, breaker *Breaker, launch join.Launch, claim *karpv1.NodeClaim) error {
	switch {
	case claim == nil:
		breaker.Abandon(launch.Node)
	case cloud.IsInitialized(claim):
		breaker.Succeeded(launch.Node)
		metrics.LaunchToUsable.WithLabelValues(claim.Spec.NodeClassRef.Name, poolOf(claim)).Observe(t.Clock.Since(launch.At).Seconds())
	case claim.DeletionTimestamp != nil:
		defer breaker.Abandon(launch.Node)
		if failure, hasFailed := t.failureOfDeleted(claim); hasFailed {
			return t.Count(ctx, claim, failure)
		}
	}
	return nil
}

// failureOfDeleted is for a claim that Karpenter has ended first, as it does while the provider is busy or for an IKS worker.
func (t *Tracker) failureOfDeleted(claim *karpv1.NodeClaim) (join.Failure, bool) {
	if claim.Status.NodeName != "" || claim.Status.ProviderID == "" || t.Clock.Since(claim.CreationTimestamp.Time) < JoinTimeout {
		return join.Failure{}, false
	}
	shown, _, _ := strings.Cut(cloud.Condition(claim, v1alpha1.ConditionJoinFailed).Message, "\n")
	if step, message, isShown := strings.Cut(strings.TrimPrefix(shown, "step "), ": "); isShown {
		return join.Failure{Step: join.Step(step), Message: message}, true
	}
	return join.Failure{Step: join.StepNoNode, Message: "No node had registered when the NodeClaim was deleted"}, true
}

// tidy clears a failure that has healed, and ends a failing launch whose class or pool has been edited since.
func (t *Tracker) tidy(ctx context.Context, claim *karpv1.NodeClaim, breakers map[group]*Breaker) error {
	isFailing := cloud.IsTrue(claim, v1alpha1.ConditionJoinFailed)
	breaker := breakers[group{class: claim.Spec.NodeClassRef.Name, pool: poolOf(claim)}]
	revision := claim.Annotations[v1alpha1.AnnotationRevision]
	if cloud.IsInitialized(claim) {
		if !isFailing {
			return nil
		}
		if breaker != nil && revision == breaker.Revision && claim.Annotations[v1alpha1.AnnotationFailedStep] != "" {
			breaker.Recovered(scopeOf(claim))
		}
		return t.patchStatus(ctx, claim, withoutFailure(claim))
	}
	if breaker == nil || revision == "" || revision == breaker.Revision || claim.DeletionTimestamp != nil {
		return nil
	}
	t.mu.Lock()
	isFailing = isFailing || t.superseded[t.instanceName(claim)]
	t.mu.Unlock()
	if !isFailing {
		return nil
	}
	if isInUse, err := cloud.RunsWorkloads(ctx, t.Client, claim.Status.NodeName); isInUse || err != nil {
		return err
	}
	return cloud.End(ctx, t.Client, t.Recorder, claim, "LaunchSuperseded", "Launches like this one were failing, and its class or NodePool has been edited since")
}

func (t *Tracker) forgetAllBut(claims map[string]*karpv1.NodeClaim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	isGone := func(name string, _ bool) bool { return claims[name] == nil }
	maps.DeleteFunc(t.superseded, isGone)
	maps.DeleteFunc(t.counted, isGone)
}
