package instance

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/join"
)

// strayFor is the least time between the first and the last pass that find a Node without anything behind it.
const strayFor = 2 * time.Minute

// CollectNodes deletes the Nodes of this cluster's name whose claim, kubelet and instance are all gone. One is left when its
// claim ends between its joining and its registration: Karpenter leaves that to a cloud controller manager, and there may be none.
func (c *Collector) CollectNodes(ctx context.Context) error {
	var nodes corev1.NodeList
	if err := c.Tracker.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	claims, err := cloud.Claims(ctx, c.Tracker.Client)
	if err != nil {
		return err
	}
	held := map[string]bool{}
	for _, claim := range claims {
		held[c.Tracker.instanceName(claim)] = true
	}
	seen := map[string]bool{}
	for _, node := range nodes.Items {
		_, foreign := ibmcloud.ParseProviderID(node.Spec.ProviderID)
		if held[node.Name] || foreign != nil || !c.Tracker.Owner.Named(node.Name) || node.DeletionTimestamp != nil || join.SilentFor(&node, c.Tracker.Clock.Now()) == 0 {
			continue
		}
		if _, getErr := c.Tracker.Get(ctx, node.Spec.ProviderID); !cloudprovider.IsNodeClaimNotFoundError(getErr) {
			err = errors.Join(err, getErr)
			continue
		}
		seen[string(node.UID)] = true
		if c.unusedNodes.Observe(string(node.UID), c.Tracker.Clock.Now()) < strayFor {
			continue
		}
		log.FromContext(ctx).Info("deleting a Node that has no NodeClaim and no instance", "Node", node.Name, "dry-run", c.DryRun)
		if !c.DryRun {
			err = errors.Join(err, client.IgnoreNotFound(c.Tracker.Client.Delete(ctx, node.DeepCopy(), client.Preconditions{UID: &node.UID})))
		}
	}
	c.unusedNodes.RefuteAllBut(seen)
	return err
}
