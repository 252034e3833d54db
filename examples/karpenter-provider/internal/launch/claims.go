package provider

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/placement"
)

// IndexInstanceName finds a NodeClaim of ours by the name that its instance and its Node have, or will have.
const IndexInstanceName = "instanceName"

// Register indexes claims, and keeps the Placer's count in step with them.
func (p *Provider) Register(ctx context.Context, m manager.Manager) error {
	if err := m.GetFieldIndexer().IndexField(ctx, &karpv1.NodeClaim{}, IndexInstanceName, func(object client.Object) []string {
		if claim, ok := object.(*karpv1.NodeClaim); ok && cloud.IsOurs(claim) {
			return []string{p.instanceName(claim)}
		}
		return nil
	}); err != nil {
		return err
	}
	informer, err := m.GetCache().GetInformer(ctx, &karpv1.NodeClaim{})
	if err != nil {
		return err
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { p.count(object, false) },
		UpdateFunc: func(_, object any) { p.count(object, false) },
		DeleteFunc: func(object any) { p.count(object, true) },
	})
	if err != nil {
		return err
	}
	p.claimsCounted = registration.HasSynced
	return m.Add(manager.RunnableFunc(func(context.Context) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.ledSince = time.Now() // As the API server's clock, not Karpenter's.
		return nil
	}))
}

func (p *Provider) count(object any, gone bool) {
	if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	claim, ok := object.(*karpv1.NodeClaim)
	switch {
	case !ok || !cloud.IsOurs(claim):
	case gone || claim.DeletionTimestamp != nil:
		p.Placer.Remove(p.instanceName(claim))
		p.forgetToken(p.instanceName(claim))
	case claim.Status.ProviderID != "":
		p.Placer.Add(p.placed(claim, claim.Labels[corev1.LabelTopologyZone]))
	}
}

func (p *Provider) placed(claim *karpv1.NodeClaim, zone string) placement.Node {
	return placement.Node{ID: p.instanceName(claim), Group: claim.Labels[karpv1.NodePoolLabelKey], Zone: zone}
}

func (p *Provider) instanceName(claim *karpv1.NodeClaim) string {
	return cloud.InstanceName(p.Owner, claim)
}
