package joining

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
	"github.com/joinery/joinery/join"
)

// Gate lifts a node's CNI taint once its agent is Ready, and replaces a node whose agent never is.
// It reads only from the cache.
type Gate struct {
	Client   client.Client
	Nodes    typedv1.NodeInterface
	Classes  *nodeclass.Store
	Recorder events.Recorder
	Clock    clock.Clock
}

// Pass looks at every node that is still held back.
func (g *Gate) Pass(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, g.Client)
	for _, claim := range claims {
		if claim.Status.NodeName != "" && claim.DeletionTimestamp == nil {
			if lookErr := g.look(ctx, claim); !apierrors.IsConflict(lookErr) {
				err = errors.Join(err, client.IgnoreNotFound(lookErr))
			}
		}
	}
	return err
}

func (g *Gate) look(ctx context.Context, claim *karpv1.NodeClaim) error {
	var node corev1.Node
	if err := g.Client.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, &node, client.UnsafeDisableDeepCopy); err != nil || !join.IsGated(&node) {
		return err
	}
	var pods corev1.PodList
	if err := g.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node.Name}); err != nil {
		return err
	}
	agent := claim.Annotations[v1alpha1.AnnotationCNIDaemonSet]
	gate := join.Gate{Nodes: g.Nodes, DaemonSet: agent}
	if open, err := gate.TryOpen(ctx, &node, pods.Items); open || err != nil {
		return err
	}
	class := g.Classes.Get(claim.Spec.NodeClassRef.Name)
	if class == nil {
		return nil
	}
	if timeout := class.CNITimeout; g.Clock.Since(registeredAt(claim, &node)) > timeout {
		return cloud.End(ctx, g.Client, g.Recorder, claim, "CNINotReady", fmt.Sprintf("No pod of DaemonSet %s was Ready on node %s within %v", agent, node.Name, timeout))
	}
	return nil
}

func registeredAt(claim *karpv1.NodeClaim, node *corev1.Node) time.Time {
	for _, condition := range claim.Status.Conditions {
		if condition.Type == karpv1.ConditionTypeRegistered && condition.IsTrue() {
			return condition.LastTransitionTime.Time
		}
	}
	return node.CreationTimestamp.Time
}
