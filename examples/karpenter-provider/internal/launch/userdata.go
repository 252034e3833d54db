package launch

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
)

func (l *Launcher) userData(ctx context.Context, claim *karpv1.NodeClaim, class *nodeclass.Resolved, chosen choice) (string, error) {
	token, err := l.token(ctx, claim)
	if err != nil {
		return "", err
	}
	config := class.Bootstrap
	config.NodeName, config.Token, config.Resources = l.instanceName(claim), token, class.OverheadFor(chosen.Type).Kubelet(chosen.Type)
	config.Labels = typeLabels(class.Spec.Region, chosen.Type)
	maps.Copy(config.Labels, cloud.OfferingLabels(chosen.offering()))
	maps.Copy(config.Labels, claim.Labels)
	config.Taints = slices.Concat(claim.Spec.Taints, claim.Spec.StartupTaints, []corev1.Taint{karpv1.UnregisteredNoExecuteTaint})
	if class.CNIDaemonSet != "" {
		config.Taints = append(config.Taints, corev1.Taint{Key: v1alpha1.TaintCNINotReady, Effect: corev1.TaintEffectNoSchedule})
	}

	// Warnings are about labels that a kubelet may not set, which Karpenter copies to the Node anyway.
	userData, report := bootstrap.Render(config)
	if err := report.Err(); err != nil {
		return "", cloudprovider.NewNodeClassNotReadyError(err)
	}
	return userData, nil
}

// token gives every attempt at one launch the same token. After a restart there
// is a second one, and the first stays valid for the instance that may hold it.
func (l *Launcher) token(ctx context.Context, claim *karpv1.NodeClaim) (bootstrap.Token, error) {
	name := l.instanceName(claim)
	l.mu.Lock()
	token, issued := l.tokens[name]
	l.mu.Unlock()
	if issued {
		return token, nil
	}
	// The default hour outlasts Karpenter's 5 minutes to launch and 15 to register.
	token, err := bootstrap.IssueToken(ctx, l.Tokens, bootstrap.TokenRequest{
		NodeName: name, Now: l.Clock.Now,
		Owner: &metav1.OwnerReference{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim", Name: claim.Name, UID: claim.UID},
	})
	if err != nil {
		return token, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tokens == nil {
		l.tokens = map[string]bootstrap.Token{}
	}
	l.tokens[name] = token
	return token, nil
}

func (l *Launcher) forgetToken(instanceName string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.tokens, instanceName)
}
