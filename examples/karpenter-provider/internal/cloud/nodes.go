package cloud

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/joinery/joinery/join"
)

// HasLiveNode reports whether a kubelet is reporting for the provider ID.
func HasLiveNode(ctx context.Context, reader client.Reader, providerID string, now time.Time) (bool, error) {
	var nodes corev1.NodeList
	if err := reader.List(ctx, &nodes, client.MatchingFields{"spec.providerID": providerID}, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	for i := range nodes.Items {
		if join.SilentFor(&nodes.Items[i], now) == 0 {
			return true, nil
		}
	}
	return false, nil
}

// RunsWorkloads reports whether the node has a running pod that is neither a DaemonSet's nor static.
func RunsWorkloads(ctx context.Context, reader client.Reader, nodeName string) (bool, error) {
	return HasWorkloads(ctx, reader, nodeName, corev1.PodRunning)
}

// HasWorkloads reports whether the node has a pod in one of the phases that is neither a DaemonSet's nor static.
func HasWorkloads(ctx context.Context, reader client.Reader, nodeName string, phases ...corev1.PodPhase) (bool, error) {
	if nodeName == "" {
		return false, nil
	}
	var pods corev1.PodList
	err := reader.List(ctx, &pods, client.MatchingFields{"spec.nodeName": nodeName}, client.UnsafeDisableDeepCopy)
	return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		return slices.Contains(phases, pod.Status.Phase) && !podutils.IsOwnedByDaemonSet(&pod) && !podutils.IsOwnedByNode(&pod)
	}), err
}
