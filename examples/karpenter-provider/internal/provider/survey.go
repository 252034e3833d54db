package provider

import (
	"cmp"
	"context"
	"errors"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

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
	// gone means that IBM has confirmed that the claim's instance does not exist. Only its ID is set.
	gone bool
}

// scopes returns the VPCs of all classes and claims, each with its provider ID prefix if that is known.
func (p *Provider) scopes(ctx context.Context, claims []*karpv1.NodeClaim) (map[scope]string, error) {
	var classes v1alpha1.IBMNodeClassList
	if err := p.Client.List(ctx, &classes); err != nil {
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
		if resolved := p.Classes.Get(class.Name); resolved != nil {
			scopes[scope{resolved.Spec.Region, resolved.VPC.ID}] = resolved.Bootstrap.ProviderIDPrefix
		} else if class.Status.VPC != nil {
			s := scope{class.Spec.Region, class.Status.VPC.ID}
			scopes[s] = cmp.Or(scopes[s], "ibm:///"+s.region+"/")
		}
	}
	return scopes, nil
}

// survey returns every instance that has this cluster's name or that a claim holds, or an error.
func (p *Provider) survey(ctx context.Context) ([]sighting, error) {
	claims, err := cloud.Claims(ctx, p.Client)
	if err != nil {
		return nil, err
	}
	scopes, err := p.scopes(ctx, claims)
	if err != nil {
		return nil, err
	}
	byID, byName := map[string]*karpv1.NodeClaim{}, map[string]*karpv1.NodeClaim{}
	for _, claim := range claims {
		if id := cloud.InstanceID(claim); id != "" && scopes[scopeOf(claim)] != "" {
			byID[id] = claim
		} else {
			byName[p.instanceName(claim)] = claim
		}
	}

	var found []sighting
	for s, prefix := range scopes {
		ibm, err := p.Account.Client(ctx, s.region)
		if err != nil {
			return nil, err
		}
		instances, err := ibm.Instances(ctx, s.vpc)
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			if claim := cmp.Or(byID[instance.ID], byName[instance.Name]); claim != nil || p.Owner.Named(instance.Name) {
				found = append(found, sighting{Instance: instance, region: s.region, prefix: prefix, claim: claim})
				delete(byID, instance.ID)
			}
		}
	}
	// Lists can lag, so absence from one proves nothing.
	for id, claim := range byID {
		instance, err := p.instance(ctx, scopeOf(claim).region, id)
		if err != nil && !errors.Is(err, ibmcloud.ErrNotFound) {
			return nil, err
		}
		instance.ID = id
		found = append(found, sighting{Instance: instance, region: scopeOf(claim).region, claim: claim, gone: err != nil})
	}
	return found, nil
}

func regionsOf(scopes map[scope]string) map[string]bool {
	regions := map[string]bool{}
	for s := range scopes {
		regions[s.region] = true
	}
	return regions
}
