package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/iks"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/instancetype"
)

// Get returns the instance with the provider ID, whatever it is named now.
func (p *Provider) Get(ctx context.Context, providerID string) (*karpv1.NodeClaim, error) {
	id, err := ibmcloud.ParseProviderID(providerID)
	if err != nil {
		return nil, cloudprovider.NewNodeClaimNotFoundError(err)
	}
	var claims karpv1.NodeClaimList
	if err := p.Client.List(ctx, &claims, client.MatchingFields{"status.providerID": providerID}); err != nil {
		return nil, err
	}
	if len(claims.Items) > 0 && iks.Owns(&claims.Items[0]) {
		existing, err := p.Workers.Existing(ctx, []*karpv1.NodeClaim{&claims.Items[0]})
		if err != nil {
			return nil, err
		} else if len(existing) == 0 {
			return nil, cloudprovider.NewNodeClaimNotFoundError(fmt.Errorf("worker %s does not exist", id.InstanceID))
		}
		return existing[0], nil
	}
	if found, known := p.inventory.lookUp(id.InstanceID, p.Clock.Now()); known && !found.gone {
		return describe(found.Instance, found.region, providerID), nil
	} else if known {
		return nil, cloudprovider.NewNodeClaimNotFoundError(fmt.Errorf("instance %s has been deleted", id.InstanceID))
	}
	regions, err := p.regionsFor(ctx, id)
	if err != nil {
		return nil, err
	}
	for region := range regions {
		instance, err := p.instance(ctx, region, id.InstanceID)
		if err == nil {
			return describe(instance, region, providerID), nil
		} else if !errors.Is(err, ibmcloud.ErrNotFound) {
			return nil, err
		}
	}
	return nil, cloudprovider.NewNodeClaimNotFoundError(fmt.Errorf("instance %s does not exist", id.InstanceID))
}

// regionsFor returns where an instance could be, since the usual provider ID does not say.
func (p *Provider) regionsFor(ctx context.Context, id ibmcloud.ProviderID) (map[string]bool, error) {
	if id.Region != "" {
		return map[string]bool{id.Region: true}, nil
	}
	var nodes corev1.NodeList
	if err := p.Client.List(ctx, &nodes, client.MatchingFields{"spec.providerID": id.Prefix + id.InstanceID}); err != nil {
		return nil, err
	}
	if len(nodes.Items) > 0 && nodes.Items[0].Labels[corev1.LabelTopologyRegion] != "" {
		return map[string]bool{nodes.Items[0].Labels[corev1.LabelTopologyRegion]: true}, nil
	}
	claims, err := cloud.Claims(ctx, p.Client)
	if err != nil {
		return nil, err
	}
	scopes, err := p.scopes(ctx, claims)
	regions := regionsOf(slices.Collect(maps.Keys(scopes)))
	if err == nil && len(regions) == 0 {
		err = fmt.Errorf("no region is known in which to look for instance %s", id.InstanceID)
	}
	return regions, err
}

// Address returns the address that IBM gave the claim's instance, from the last list if that had it.
func (p *Provider) Address(ctx context.Context, claim *karpv1.NodeClaim) (netip.Addr, error) {
	if found, _ := p.inventory.lookUp(cloud.InstanceID(claim), p.Clock.Now()); found.Address.IsValid() {
		return found.Address, nil
	}
	instance, err := p.instance(ctx, cloud.RegionOf(claim), cloud.InstanceID(claim))
	return instance.Address, err
}

func (p *Provider) instance(ctx context.Context, region, id string) (ibmcloud.Instance, error) {
	ibm, err := p.Account.Client(ctx, region)
	if err != nil {
		return ibmcloud.Instance{}, err
	}
	return ibm.Instance(ctx, id)
}

// List returns every instance of this cluster, or an error.
func (p *Provider) List(ctx context.Context) ([]*karpv1.NodeClaim, error) {
	found, err := p.survey(ctx)
	if err != nil {
		return nil, err
	}
	claims, err := cloud.Claims(ctx, p.Client)
	if err != nil {
		return nil, err
	}
	workers, err := p.Workers.Existing(ctx, claims)
	if err != nil {
		return nil, err
	}
	var out []*karpv1.NodeClaim
	for _, claim := range workers {
		out = append(out, &karpv1.NodeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: claim.Name, Labels: maps.Clone(claim.Labels)}, Status: karpv1.NodeClaimStatus{ProviderID: claim.Status.ProviderID},
		})
	}
	for _, f := range found {
		switch {
		case f.gone:
		case f.claim != nil && cloud.InstanceID(f.claim) == f.ID:
			out = append(out, describe(f.Instance, f.region, f.claim.Status.ProviderID))
		default:
			out = append(out, describe(f.Instance, f.region, f.prefix+f.ID))
		}
	}
	return out, nil
}

func describe(instance ibmcloud.Instance, region, providerID string) *karpv1.NodeClaim {
	claim := &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: instance.Name, CreationTimestamp: metav1.NewTime(instance.CreatedAt), Labels: offeringLabels(offeringOf(instance))},
		Status:     karpv1.NodeClaimStatus{ProviderID: providerID, ImageID: instance.Image},
	}
	claim.Labels[corev1.LabelTopologyRegion] = region
	if instance.Status == ibmcloud.StatusDeleting {
		claim.DeletionTimestamp = new(metav1.Now())
	}
	return claim
}

func offeringOf(instance ibmcloud.Instance) instancetype.Offering {
	offering := instancetype.Offering{Type: instance.Profile, Zone: instance.Zone, CapacityType: instancetype.OnDemand}
	if instance.Spot {
		offering.CapacityType = instancetype.Spot
	}
	return offering
}
