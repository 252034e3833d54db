package cloud

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
