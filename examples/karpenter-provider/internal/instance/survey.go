package instance

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

// rememberScopeFor allows for several passes of the collector.
const rememberScopeFor = 15 * time.Minute

// scope is a VPC in which we have, or may have, instances.
type scope struct{ region, vpc string }

func scopeOf(claim *karpv1.NodeClaim) scope {
	return scope{cloud.RegionOf(claim), claim.Annotations[v1alpha1.AnnotationVPC]}
}

// sighting is an instance of ours, and the claim that holds it by ID or will by name.
type sighting struct {
	ibmcloud.Instance
	region, prefix string
	claim          *karpv1.NodeClaim
	// gone means that IBM has confirmed that the claim's instance does not exist.
	gone bool
}

// scopes returns the VPCs of all classes and claims, each with its provider ID prefix if that is known.
func (t *Tracker) scopes(ctx context.Context, claims []*karpv1.NodeClaim) (map[scope]string, error) {
	var classes v1alpha1.IBMNodeClassList
	if err := t.Client.List(ctx, &classes); err != nil {
		return nil, err
	}
	scopes := map[scope]string{}
	for _, claim := range claims {
		if id, err := ibmcloud.ParseProviderID(claim.Status.ProviderID); err == nil && scopeOf(claim).vpc != "" {
			scopes[scopeOf(claim)] = id.Prefix
		}
	}
	for _, class := range classes.Items {
		if class.Spec.Mode() == v1alpha1.BootstrapIKS {
			continue
		}
		if resolved := t.Classes.Get(class.Name); resolved != nil {
			scopes[scope{resolved.Spec.Region, resolved.VPC.ID}] = resolved.Bootstrap.ProviderIDPrefix
		} else if class.Status.VPC != nil {
			s := scope{class.Spec.Region, class.Status.VPC.ID}
			scopes[s] = cmp.Or(scopes[s], "ibm:///"+s.region+"/")
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.usedAt == nil {
		t.usedAt = map[scope]time.Time{}
	}
	for s := range scopes {
		t.usedAt[s] = t.Clock.Now()
	}
	return scopes, nil
}

// recentScopes includes the VPCs whose last class has just gone, since an orphan may have been too young to collect then.
func (t *Tracker) recentScopes() []scope {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.usedAt, func(_ scope, at time.Time) bool { return t.Clock.Since(at) > rememberScopeFor })
	return slices.Collect(maps.Keys(t.usedAt))
}

// survey returns every instance that has this cluster's name or that a claim holds, or an error.
// It looks in the VPCs of classes and claims, and in any more that are given.
func (t *Tracker) survey(ctx context.Context, more ...scope) ([]sighting, error) {
	claims, err := cloud.Claims(ctx, t.Client)
	if err != nil {
		return nil, err
	}
	scopes, err := t.scopes(ctx, claims)
	if err != nil {
		return nil, err
	}
	for _, s := range more {
		if _, current := scopes[s]; !current {
			scopes[s] = ""
		}
	}
	byID, byName := map[string]*karpv1.NodeClaim{}, map[string]*karpv1.NodeClaim{}
	for _, claim := range claims {
		if id := cloud.InstanceID(claim); id != "" && scopes[scopeOf(claim)] != "" {
			byID[id] = claim
		} else {
			byName[t.instanceName(claim)] = claim
		}
	}

	var found []sighting
	for s, prefix := range scopes {
		ibm, err := t.Account.Client(ctx, s.region)
		if err != nil {
			return nil, err
		}
		list := listing{at: t.Clock.Now(), instances: map[string]ibmcloud.Instance{}}
		instances, err := ibm.Instances(ctx, s.vpc)
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			if claim := cmp.Or(byID[instance.ID], byName[instance.Name]); claim != nil || t.Owner.Named(instance.Name) {
				found = append(found, sighting{Instance: instance, region: s.region, prefix: prefix, claim: claim})
				list.instances[instance.ID] = instance
				delete(byID, instance.ID)
			}
		}
		t.inventory.record(s, list)
	}
	unlisted, err := t.lookForUnlisted(ctx, byID)
	if err != nil {
		return nil, err
	}
	return append(found, unlisted...), nil
}

// lookForUnlisted accounts for the instances that claims hold and lists lack. Lists can lag, so that proves nothing.
func (t *Tracker) lookForUnlisted(ctx context.Context, byID map[string]*karpv1.NodeClaim) (found []sighting, _ error) {
	lagging := t.inventory.mayBeLagging(slices.Collect(maps.Keys(byID)), t.Clock.Now())
	for id, claim := range byID {
		f := sighting{Instance: presumed(claim), region: scopeOf(claim).region, claim: claim}
		switch {
		case claim.DeletionTimestamp != nil:
			continue // Delete finds out.
		case !lagging[id]:
			instance, err := t.instance(ctx, f.region, id)
			if f.gone = errors.Is(err, ibmcloud.ErrNotFound); err == nil {
				f.Instance = instance
			} else if !f.gone {
				return nil, err
			}
		}
		found = append(found, f)
	}
	return found, nil
}

// presumed is a claim's instance as its create described it.
func presumed(claim *karpv1.NodeClaim) ibmcloud.Instance {
	return ibmcloud.Instance{
		ID: cloud.InstanceID(claim), Status: ibmcloud.StatusPending, Image: claim.Status.ImageID, CreatedAt: claim.CreationTimestamp.Time,
		Profile: claim.Labels[corev1.LabelInstanceTypeStable], Zone: claim.Labels[corev1.LabelTopologyZone],
		Spot: claim.Labels[karpv1.CapacityTypeLabelKey] == karpv1.CapacityTypeSpot,
	}
}

func regionsOf(scopes []scope) map[string]bool {
	regions := map[string]bool{}
	for _, s := range scopes {
		regions[s.region] = true
	}
	return regions
}
