package cloud

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SilentFor returns how long the control plane has not heard from the Node's kubelet. It is zero while the
// kubelet reports, whether as Ready or not.
func SilentFor(node *corev1.Node, now time.Time) time.Duration {
	since := node.CreationTimestamp.Time
	for _, condition := range node.Status.Conditions {
		if condition.Type != corev1.NodeReady {
			continue
		}
		if condition.Status != corev1.ConditionUnknown {
			return 0
		}
		since = condition.LastTransitionTime.Time
	}
	return max(now.Sub(since), time.Nanosecond)
}

// HasLiveNode reports whether a kubelet is reporting for the provider ID.
func HasLiveNode(ctx context.Context, reader client.Reader, providerID string, now time.Time) (bool, error) {
	var nodes corev1.NodeList
	if err := reader.List(ctx, &nodes, client.MatchingFields{"spec.providerID": providerID}, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	for i := range nodes.Items {
		if SilentFor(&nodes.Items[i], now) == 0 {
			return true, nil
		}
	}
	return false, nil
}
