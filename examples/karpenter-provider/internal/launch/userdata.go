package provider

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
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
)

func (p *Provider) userData(ctx context.Context, claim *karpv1.NodeClaim, class *nodeclass.Resolved, chosen choice) (string, error) {
	token, err := p.token(ctx, claim)
	if err != nil {
		return "", err
	}
	config := class.Bootstrap
	config.NodeName, config.Token, config.Resources = p.instanceName(claim), token, class.OverheadFor(chosen.Type).Kubelet(chosen.Type)
	config.Labels = typeLabels(class.Spec.Region, chosen.Type)
	maps.Copy(config.Labels, offeringLabels(chosen.offering()))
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
func (p *Provider) token(ctx context.Context, claim *karpv1.NodeClaim) (bootstrap.Token, error) {
	name := p.instanceName(claim)
	p.mu.Lock()
	token, issued := p.tokens[name]
	p.mu.Unlock()
	if issued {
		return token, nil
	}
	// The default hour outlasts Karpenter's 5 minutes to launch and 15 to register.
	token, err := bootstrap.IssueToken(ctx, p.Tokens, bootstrap.TokenRequest{
		NodeName: name, Now: p.Clock.Now,
		Owner: &metav1.OwnerReference{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim", Name: claim.Name, UID: claim.UID},
	})
	if err != nil {
		return token, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tokens == nil {
		p.tokens = map[string]bootstrap.Token{}
	}
	p.tokens[name] = token
	return token, nil
}

func (p *Provider) forgetToken(instanceName string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.tokens, instanceName)
}
