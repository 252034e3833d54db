package ibmcloud

import (
	"context"
	"slices"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/platform-services-go-sdk/resourcemanagerv2"
	"github.com/IBM/vpc-go-sdk/vpcv1"
)

// SSHKeys returns the region's SSH keys.
func (c *Client) SSHKeys(ctx context.Context) ([]Resource, error) {
	keys, err := listAll(ctx, c, "list_keys", func(start *string) (*vpcv1.KeyCollection, *core.DetailedResponse, error) {
		return c.vpc.ListKeysWithContext(ctx, &vpcv1.ListKeysOptions{Start: start, Limit: new(pageLimit)})
	}, func(p *vpcv1.KeyCollection) ([]vpcv1.Key, *vpcv1.PageLink) { return p.Keys, p.Next })
	return convertAll(keys, func(k *vpcv1.Key) Resource { return Resource{value(k.ID), value(k.Name)} }), err
}

// ResourceGroups returns the resource groups of the account with the given ID.
func (c *Client) ResourceGroups(ctx context.Context, account string) ([]Resource, error) {
	list, response, err := c.groups.ListResourceGroupsWithContext(ctx, &resourcemanagerv2.ListResourceGroupsOptions{AccountID: &account})
	return convertAll(value(list).Resources, func(g *resourcemanagerv2.ResourceGroup) Resource {
		return Resource{value(g.ID), value(g.Name)}
	}), c.failure(ctx, "list_resource_groups", response, err)
}

// PlacementTarget is a placement group, a dedicated host, or a group of dedicated hosts.
type PlacementTarget struct {
	ID, Name string
	// Zone is empty for a placement group, which spans the region.
	Zone string
	// Profiles are those that a dedicated host, or any host of a group, takes.
	Profiles []string
}

// PlacementTargets returns the region's placement targets of all three kinds.
func (c *Client) PlacementTargets(ctx context.Context) ([]PlacementTarget, error) {
	groups, err := listAll(ctx, c, "list_placement_groups", func(start *string) (*vpcv1.PlacementGroupCollection, *core.DetailedResponse, error) {
		return c.vpc.ListPlacementGroupsWithContext(ctx, &vpcv1.ListPlacementGroupsOptions{Start: start, Limit: new(pageLimit)})
	}, func(p *vpcv1.PlacementGroupCollection) ([]vpcv1.PlacementGroup, *vpcv1.PageLink) {
		return p.PlacementGroups, p.Next
	})
	if err != nil {
		return nil, err
	}
	hosts, err := listAll(ctx, c, "list_dedicated_hosts", func(start *string) (*vpcv1.DedicatedHostCollection, *core.DetailedResponse, error) {
		return c.vpc.ListDedicatedHostsWithContext(ctx, &vpcv1.ListDedicatedHostsOptions{Start: start, Limit: new(pageLimit)})
	}, func(p *vpcv1.DedicatedHostCollection) ([]vpcv1.DedicatedHost, *vpcv1.PageLink) {
		return p.DedicatedHosts, p.Next
	})
	if err != nil {
		return nil, err
	}
	targets := convertAll(groups, func(g *vpcv1.PlacementGroup) PlacementTarget {
		return PlacementTarget{ID: value(g.ID), Name: value(g.Name)}
	})
	for _, host := range hosts {
		// Every host is in a group of its own zone, and a group without hosts is of no use.
		zone := value(value(host.Zone).Name)
		profiles := convertAll(host.SupportedInstanceProfiles, func(p *vpcv1.InstanceProfileReference) string { return value(p.Name) })
		targets = append(targets, PlacementTarget{ID: value(host.ID), Name: value(host.Name), Zone: zone, Profiles: profiles})

		group := value(host.Group)
		if i := slices.IndexFunc(targets, func(t PlacementTarget) bool { return t.ID == value(group.ID) }); i >= 0 {
			targets[i].Profiles = slices.Concat(targets[i].Profiles, profiles)
		} else if group.ID != nil {
			targets = append(targets, PlacementTarget{ID: *group.ID, Name: value(group.Name), Zone: zone, Profiles: profiles})
		}
	}
	return targets, nil
}
