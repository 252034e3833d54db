package nodeclass

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/internal/suggest"
)

func (r *resolution) findCNIAgent(ctx context.Context) (report joinery.Report, _ error) {
	gate := r.Spec.CNIGate
	if gate == nil {
		gate = &v1alpha1.CNIGate{}
	}
	r.CNITimeout = gate.Timeout.Or(10 * time.Minute)
	if gate.Disabled || r.Spec.Mode() != v1alpha1.BootstrapCloudInit || gate.DaemonSet == "" && r.Bootstrap.Cluster.CNI.Name == "" {
		return nil, nil
	}
	sets, err := r.Kube.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, set := range sets.Items {
		names = append(names, set.Namespace+"/"+set.Name)
	}
	i := slices.Index(names, cmp.Or(gate.DaemonSet, r.Bootstrap.Cluster.CNI.DaemonSet))
	taint := corev1.Taint{Key: v1alpha1.TaintCNINotReady, Effect: corev1.TaintEffectNoSchedule}
	switch {
	case i < 0 && gate.DaemonSet != "":
		report.AddError("nodeclass.not-found", "spec.cniGate.daemonSet", "there is no DaemonSet "+gate.DaemonSet, suggest.Fix(gate.DaemonSet, names))
	case i < 0:
		report.AddWarning("nodeclass.cni-gate-off", "spec.cniGate", "the CNI's agent is not recognised, so nodes do not wait for it", "name its DaemonSet")
	case scheduling.Taints{taint}.ToleratesPod(&corev1.Pod{Spec: sets.Items[i].Spec.Template.Spec}) != nil:
		report.AddWarning("nodeclass.cni-gate-off", "spec.cniGate", names[i]+" does not tolerate the gate's taint, so nodes do not wait for it",
			"let it tolerate "+v1alpha1.TaintCNINotReady)
	default:
		r.CNIDaemonSet = names[i]
	}
	return report, nil
}
