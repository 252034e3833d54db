package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/internal/simnode"
)

func calico(env string) string {
	return `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: calico-node, namespace: kube-system}, spec: {selector: {matchLabels: {k8s-app: calico-node}},
  template: {metadata: {labels: {k8s-app: calico-node}}, spec: {tolerations: [{operator: Exists}], containers: [{name: calico-node, image: calico/node, env: [` + env + `]}]}}}}`
}

const vxlan = "{name: CALICO_IPV4POOL_VXLAN, value: Always}, {name: CALICO_IPV4POOL_IPIP, value: Never}"

// newSlowCNIWorld has nodes that turn Ready at once, and on which nothing runs until the returned switch is set.
func newSlowCNIWorld(t *testing.T, spec string) (*world, *atomic.Bool) {
	cniWorks := &atomic.Bool{}
	w := newWorld(t, sandbox.Options{BeforeBoot: func(m *simnode.Machine) { m.MayStart = func(*corev1.Pod) bool { return cniWorks.Load() } }})
	w.apply(calico(vxlan))
	w.applyReady("default", minimalSpec+spec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.until("the node has registered", func() bool { return len(w.claims()) == 1 && w.claims()[0].Status.NodeName != "" })
	return w, cniWorks
}

// leftAlone lets five minutes pass, ten times consolidateAfter, and reports whether the one node stayed, with no workload bound to it.
func (w *world) leftAlone() bool {
	for range 60 {
		w.Clock.Advance(5 * time.Second)
		time.Sleep(400 * time.Millisecond)
		var workloads corev1.PodList
		require.NoError(w.t, w.Admin.List(w.t.Context(), &workloads, client.InNamespace("default")))
		if claims := w.claims(); workloads.Items[0].Spec.NodeName != "" || len(claims) != 1 || claims[0].DeletionTimestamp != nil {
			return false
		}
	}
	return true
}

func TestNodeIsNeitherUsedNorConsolidatedUntilItsCNIIsReady(t *testing.T) {
	w, cniWorks := newSlowCNIWorld(t, "")
	assert.True(t, w.leftAlone())
	cniWorks.Store(true)
	w.untilRunning(2)
	assert.Equal(t, 1, w.Cloud.InstancesCreated())
}

func TestWithoutTheGateWorkloadsBindBeforeTheCNIIsReady(t *testing.T) {
	w, _ := newSlowCNIWorld(t, ", cniGate: {disabled: true}")
	assert.False(t, w.leftAlone())
}

func TestNodeWhoseCNINeverStartsIsReplaced(t *testing.T) {
	w, _ := newSlowCNIWorld(t, "")
	w.Clock.Advance(10 * time.Minute)
	w.until("another is launched", func() bool { return w.Cloud.InstancesCreated() == 2 })
	assert.True(t, strings.HasPrefix(w.events("CNINotReady"), "No pod of DaemonSet kube-system/calico-node was Ready"))
}
