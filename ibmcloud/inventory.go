package ibmcloud

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/vpc-go-sdk/vpcv1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/subnetjson"
)

// VPC is a virtual private cloud.
type VPC struct {
	ID, Name string
	// Account is the ID of the account that owns it.
	Account string
	// DefaultSecurityGroup is an ID.
	DefaultSecurityGroup string
}

// VPCs returns the region's VPCs.
func (c *Client) VPCs(ctx context.Context) ([]VPC, error) {
	vpcs, err := c.listVPCs(ctx)
	return convertAll(vpcs, func(v *vpcv1.VPC) VPC {
		_, scope, _ := strings.Cut(value(v.CRN), ":a/")
		account, _, _ := strings.Cut(scope, ":")
		return VPC{ID: value(v.ID), Name: value(v.Name), Account: account, DefaultSecurityGroup: value(value(v.DefaultSecurityGroup).ID)}
	}), err
}

func (c *Client) listVPCs(ctx context.Context) ([]vpcv1.VPC, error) {
	return listAll(ctx, c, "list_vpcs", func(start *string) (*vpcv1.VPCCollection, *core.DetailedResponse, error) {
		return c.vpc.ListVpcsWithContext(ctx, &vpcv1.ListVpcsOptions{Start: start, Limit: new(pageLimit)})
	}, func(p *vpcv1.VPCCollection) ([]vpcv1.VPC, *vpcv1.PageLink) { return p.Vpcs, p.Next })
}

// Subnets returns the subnets of the VPC with the given ID, or of the region for "". Their Tags are not read.
func (c *Client) Subnets(ctx context.Context, vpcID string) ([]joinery.Subnet, error) {
	subnets, err := c.listSubnets(ctx, vpcID)
	if err != nil {
		return nil, err
	}
	// The SDK's types encode as the API's JSON, so a call is read exactly as a saved listing is.
	var listed []subnetjson.Subnet
	data, err := json.Marshal(subnets)
	if err == nil {
		err = json.Unmarshal(data, &listed)
	}
	if err != nil {
		return nil, malformed("list_subnets", err.Error())
	}
	return convertAll(listed, (*subnetjson.Subnet).Convert), nil
}

func (c *Client) listSubnets(ctx context.Context, vpcID string) ([]vpcv1.Subnet, error) {
	return listAll(ctx, c, "list_subnets", func(start *string) (*vpcv1.SubnetCollection, *core.DetailedResponse, error) {
		return c.vpc.ListSubnetsWithContext(ctx, &vpcv1.ListSubnetsOptions{Start: start, Limit: new(pageLimit), VPCID: optional(vpcID)})
	}, func(p *vpcv1.SubnetCollection) ([]vpcv1.Subnet, *vpcv1.PageLink) { return p.Subnets, p.Next })
}

// Resource is something that has only an ID and a name to tell.
type Resource struct {
	ID, Name string
}

// SecurityGroups returns the security groups of the VPC with the given ID.
func (c *Client) SecurityGroups(ctx context.Context, vpcID string) ([]Resource, error) {
	groups, err := c.listSecurityGroups(ctx, vpcID)
	return convertAll(groups, func(g *vpcv1.SecurityGroup) Resource { return Resource{value(g.ID), value(g.Name)} }), err
}

func (c *Client) listSecurityGroups(ctx context.Context, vpcID string) ([]vpcv1.SecurityGroup, error) {
	return listAll(ctx, c, "list_security_groups", func(start *string) (*vpcv1.SecurityGroupCollection, *core.DetailedResponse, error) {
		return c.vpc.ListSecurityGroupsWithContext(ctx, &vpcv1.ListSecurityGroupsOptions{Start: start, Limit: new(pageLimit), VPCID: optional(vpcID)})
	}, func(p *vpcv1.SecurityGroupCollection) ([]vpcv1.SecurityGroup, *vpcv1.PageLink) {
		return p.SecurityGroups, p.Next
	})
}
