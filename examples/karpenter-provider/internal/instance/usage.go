package instance

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ledger"
	"github.com/joinery/joinery/join"
)

// claimSet has the instance names and IDs of all claims.
type claimSet map[string]bool

func (t *Tracker) newClaimSet(claims []*karpv1.NodeClaim) claimSet {
	claimed := claimSet{}
	for _, claim := range claims {
		claimed[t.instanceName(claim)] = true
		if id := cloud.InstanceID(claim); id != "" {
			claimed[id] = true
		}
	}
	return claimed
}

func (s claimSet) has(instance ibmcloud.Instance) bool {
	return s[instance.ID] || s[instance.Name]
}

// usage is what the cluster says is in use.
type usage struct {
	claimed claimSet
	// claimedIn has the VPC of each launched claim, by instance name.
	claimedIn map[string]ledger.VPC
	// liveNodes has each Node whose kubelet has been heard from lately, under its name and under its instance's ID.
	liveNodes map[string]*corev1.Node
	// abandonedNodes has the names of the reporting Nodes that have no claim, were never registered and have no workload.
	abandonedNodes map[string]bool

	ledger ledger.Contents
	// unanswered has the VPCs that could not be listed, where any launch may still exist.
	unanswered map[ledger.VPC]bool
}

// Uses implements ibmcloud.Usage.
func (u usage) Uses(name, id string) bool {
	instance := ibmcloud.Instance{ID: id, Name: name}
	return u.claimed.has(instance) || u.nodeInUse(instance) != nil || u.unanswered[u.ledger.Launches[name]]
}

// Launched implements ibmcloud.Usage.
func (u usage) Launched(name string, createdAt time.Time) bool {
	return u.ledger.Launched(name, createdAt)
}

// readerFor goes past the cache only if there is something that might be deleted.
func (c *Collector) readerFor(listings []vpcListing, volumes map[string]volumeListing) client.Reader {
	for _, listed := range listings {
		hasUnclaimed := slices.ContainsFunc(listed.instances, func(instance observedInstance) bool { return instance.claim == nil })
		if hasUnclaimed || len(volumes[listed.vpc.Region].volumes) > 0 {
			return c.Live
		}
	}
	return c.Tracker.Client
}

func (c *Collector) readUsage(ctx context.Context, reader client.Reader) (usage, error) {
	claims, err := cloud.Claims(ctx, reader)
	if err != nil {
		return usage{}, err
	}
	var nodes corev1.NodeList
	if err := reader.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return usage{}, err
	}
	used := usage{
		claimed:        c.Tracker.newClaimSet(claims),
		claimedIn:      map[string]ledger.VPC{},
		liveNodes:      map[string]*corev1.Node{},
		abandonedNodes: map[string]bool{},
	}
	for _, claim := range claims {
		if cloud.InstanceID(claim) != "" && vpcOf(claim).ID != "" {
			used.claimedIn[c.Tracker.instanceName(claim)] = vpcOf(claim)
		}
	}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		silence := join.SilentFor(node, c.Tracker.Clock.Now())
		if silence >= deadAfter {
			continue
		}
		// A silent Node may be from a backup, and say nothing of what its machine does now.
		if silence == 0 && !used.claimed[node.Name] && isUnregistered(node) {
			isInUse, err := cloud.HasWorkloads(ctx, reader, node.Name, corev1.PodPending, corev1.PodRunning)
			if err != nil {
				return usage{}, err
			}
			used.abandonedNodes[node.Name] = !isInUse
		}
		used.liveNodes[node.Name] = node
		if id, err := ibmcloud.ParseProviderID(node.Spec.ProviderID); err == nil {
			used.liveNodes[id.InstanceID] = node
		}
	}
	return used, nil
}

// isUnregistered reports whether Karpenter has yet to match the Node with a claim. If the claim ended before it
// learned of its instance, that never happens, and the taint keeps the machine idle for as long as it runs.
func isUnregistered(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == karpv1.UnregisteredTaintKey })
}

// liveNode also looks by name, since a Node may have no provider ID yet.
func (u usage) liveNode(instance ibmcloud.Instance) *corev1.Node {
	if node := u.liveNodes[instance.ID]; node != nil {
		return node
	}
	return u.liveNodes[instance.Name]
}

// nodeInUse returns the Node that keeps the instance from being collected, or nil.
func (u usage) nodeInUse(instance ibmcloud.Instance) *corev1.Node {
	node := u.liveNode(instance)
	if node == nil || u.abandonedNodes[node.Name] {
		return nil
	}
	return node
}

// updateLedger records the instances that a claim or a live Node shows to be this copy's, and forgets those that are long gone.
func (c *Collector) updateLedger(ctx context.Context, listings []vpcListing, volumes map[string]volumeListing, used usage) error {
	inUse := used.claimedIn
	remains := map[string]bool{}
	answered := map[ledger.VPC]bool{}
	for _, listed := range listings {
		answered[listed.vpc] = listed.err == nil
		for _, instance := range listed.instances {
			remains[instance.Name] = true
			if c.Tracker.Owner.Named(instance.Name) && used.liveNode(instance.Instance) != nil {
				inUse[instance.Name] = listed.vpc
			}
		}
		for _, volume := range volumes[listed.vpc.Region].volumes {
			remains[c.Tracker.Owner.InstanceOf(volume.Tags)] = true
		}
	}

	absent := map[string]bool{}
	var forgotten []string
	for name, vpc := range used.ledger.Launches {
		if used.claimed[name] || remains[name] || !answered[vpc] {
			continue
		}
		absent[name] = true
		wait := forgetAfter
		if volumes[vpc.Region].err != nil {
			wait = forgetBlindAfter
		}
		if c.absentLaunches.Observe(name, c.Tracker.Clock.Now()) >= wait {
			forgotten = append(forgotten, name)
		}
	}
	c.absentLaunches.RefuteAllBut(absent)

	err := c.Ledger.Record(ctx, inUse)
	if len(forgotten) > 0 {
		err = errors.Join(err, c.Ledger.Forget(ctx, forgotten))
	}
	return err
}
