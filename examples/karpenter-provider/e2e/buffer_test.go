package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	autoscalingv1beta1 "sigs.k8s.io/karpenter/pkg/apis/autoscaling/v1beta1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
)

func TestDeletedBuffersNodeGoesThoughNoPodIsPending(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, func(o *operator.Options) { o.Core.FeatureGates.CapacityBuffer = true })
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"),
		`{apiVersion: v1, kind: PodTemplate, metadata: {name: spare}, template: {spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}]}}}`,
		`{apiVersion: autoscaling.x-k8s.io/v1beta1, kind: CapacityBuffer, metadata: {name: spare}, spec: {podTemplateRef: {name: spare}, replicas: 1}}`)
	var buffer autoscalingv1beta1.CapacityBuffer
	w.until("Karpenter knows that a node holds the buffer", func() bool {
		require.NoError(t, w.Admin.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "spare"}, &buffer))
		return meta.IsStatusConditionTrue(buffer.Status.Conditions, "Provisioning")
	})
	require.NotEmpty(t, w.claims())
	time.Sleep(5 * time.Second) // That write starts another round, which would see the deletion by luck.

	require.NoError(t, w.Admin.Delete(t.Context(), &buffer))
	w.untilLater("the node is gone", func() bool { return len(w.claims()) == 0 })
}
