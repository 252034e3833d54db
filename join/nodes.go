package join

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// SilentFor returns how long the control plane has not heard from the Node's kubelet. It is zero while the
// kubelet reports, whether as Ready or not. A machine whose kubelet reports is in use, whatever the cloud says.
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
