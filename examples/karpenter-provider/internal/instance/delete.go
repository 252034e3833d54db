package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/balancer"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/iks"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/outcome"
	"github.com/joinery/joinery/ibmcloud"
)

// Delete starts deleting the claim's instance. Karpenter repeats it until it reports the instance gone.
func (t *Tracker) Delete(ctx context.Context, claim *karpv1.NodeClaim) error {
	leaving, wait := balancer.Holds(claim, t.Clock.Now())
	if wait || outcome.IsKept(claim, t.Clock.Now()) {
		return nil
	}
	remove := t.removeInstance
	if iks.Owns(claim) {
		remove = t.Workers.Remove
	}
	// The claim is the only record of its pool members, so it stays until they are gone.
	gone, err := remove(ctx, claim)
	t.noteDelete(claim, err)
	if !gone || leaving {
		return err
	}
	return cloudprovider.NewNodeClaimNotFoundError(fmt.Errorf("%s does not exist", claim.Status.ProviderID))
}

// removeInstance sends one delete, and learns the rest from the Watcher's lists.
func (t *Tracker) removeInstance(ctx context.Context, claim *karpv1.NodeClaim) (gone bool, _ error) {
	id, err := ibmcloud.ParseProviderID(claim.Status.ProviderID)
	if err != nil {
		return t.removeByName(ctx, claim)
	}
	if gone, due := t.inventory.progress(id.InstanceID, t.Clock.Now()); !due {
		return gone, nil
	}
	vpc := vpcOf(claim)
	ibm, err := t.Account.Client(ctx, cmp.Or(vpc.Region, id.Region))
	if err != nil {
		return false, err
	}
	err = ibm.DeleteInstance(ctx, id.InstanceID)
	gone = errors.Is(err, ibmcloud.ErrNotFound)
	if err != nil && !gone && !errors.Is(err, ibmcloud.ErrConflict) {
		return false, err
	}
	t.inventory.noteRemoval(id.InstanceID, removal{vpc: vpc, at: t.Clock.Now(), accepted: err == nil, gone: gone})
	return gone, nil
}

// removeByName is for a claim whose provider ID was replaced by one that is not IBM's. Its machine must not go on to join without it.
// It also reports true for an instance that it leaves to the Collector.
func (t *Tracker) removeByName(ctx context.Context, claim *karpv1.NodeClaim) (done bool, _ error) {
	vpc := vpcOf(claim)
	if vpc.ID == "" || vpc.Region == "" {
		return true, nil
	}
	ibm, err := t.Account.Client(ctx, vpc.Region)
	if err != nil {
		return false, err
	}
	instance, err := ibm.InstanceNamed(ctx, t.instanceName(claim))
	switch {
	case errors.Is(err, ibmcloud.ErrNotFound):
		return t.Clock.Since(outcome.LaunchedAt(claim)) >= listLag, nil
	case errors.Is(err, ibmcloud.ErrForbidden):
		return true, nil // The Collector reports the missing right on the class.
	case err != nil:
		return false, err
	case instance.VPC != vpc.ID:
		return true, nil
	case instance.Status == ibmcloud.StatusDeleting:
		return false, nil
	}
	hasNode, err := t.hasNode(ctx, instance)
	if err != nil {
		return false, err
	}
	if hasNode {
		return true, nil // Karpenter has not drained it, since it finds a Node by the provider ID.
	}
	log.FromContext(ctx).Info("deleting the instance of a NodeClaim whose provider ID is not IBM's", "instance", instance.Name, "id", instance.ID)
	return false, ibm.DeleteOrphan(ctx, ibmcloud.Orphan{ID: instance.ID})
}

// hasNode also looks by name, since a Node may have no provider ID yet.
func (t *Tracker) hasNode(ctx context.Context, instance ibmcloud.Instance) (bool, error) {
	var nodes corev1.NodeList
	err := t.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
	return slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool {
		id, _ := ibmcloud.ParseProviderID(node.Spec.ProviderID)
		return node.Name == instance.Name || id.InstanceID == instance.ID
	}), err
}
