package instance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func TestWhatKeepsTheInstanceOfAnUnregisteredNode(t *testing.T) {
	daemonSet := []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent"}}
	for name, c := range map[string]struct {
		ready     corev1.ConditionStatus
		podPhase  corev1.PodPhase
		podOwners []metav1.OwnerReference
		wantKept  bool
	}{
		"a running pod":     {ready: corev1.ConditionTrue, podPhase: corev1.PodRunning, wantKept: true},
		"a starting pod":    {ready: corev1.ConditionTrue, podPhase: corev1.PodPending, wantKept: true},
		"a finished pod":    {ready: corev1.ConditionTrue, podPhase: corev1.PodSucceeded},
		"a DaemonSet's pod": {ready: corev1.ConditionTrue, podPhase: corev1.PodRunning, podOwners: daemonSet},
		"a short silence":   {ready: corev1.ConditionUnknown, podPhase: corev1.PodSucceeded, wantKept: true},
	} {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{karpv1.UnregisteredNoExecuteTaint}},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeReady, Status: c.ready, LastTransitionTime: metav1.NewTime(noon.Add(-time.Minute))},
			}},
		}
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "pod", OwnerReferences: c.podOwners},
			Spec:       corev1.PodSpec{NodeName: node.Name},
			Status:     corev1.PodStatus{Phase: c.podPhase},
		}
		byNode := func(client.Object) []string { return []string{pod.Spec.NodeName} }
		cluster := fake.NewClientBuilder().WithObjects(node, pod).WithIndex(pod, "spec.nodeName", byNode).Build()
		collector := &Collector{Tracker: &Tracker{Clock: clocktesting.NewFakeClock(noon)}}

		used, err := collector.readUsage(t.Context(), cluster)
		require.NoError(t, err, name)
		assert.Equal(t, c.wantKept, used.Uses(node.Name, "id"), name)
	}
}
