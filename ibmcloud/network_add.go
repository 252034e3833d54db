package ibmcloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/vpc-go-sdk/vpcv1"

	"github.com/joinery/joinery/network"
)

// AddRule adds a rule to its security group. Like AddACLRule and AddRoute it is idempotent by name, which is required:
// if one of that name is there already, from a lost reply or an earlier process, nothing is added.
func (c *Client) AddRule(ctx context.Context, rule network.Rule) error {
	prototype := &vpcv1.SecurityGroupRulePrototype{
		Name: &rule.Name, Direction: new(string(rule.Direction)), Protocol: new(string(rule.Protocol)),
		PortMin: port(rule.PortMin), PortMax: port(rule.PortMax), Type: widen(rule.ICMPType), Code: widen(rule.ICMPCode),
		Remote: &vpcv1.SecurityGroupRuleRemotePrototype{CIDRBlock: block(rule.Remote.CIDR)},
	}
	if rule.Remote.Group != "" {
		prototype.Remote = &vpcv1.SecurityGroupRuleRemotePrototype{ID: &rule.Remote.Group}
	}
	if rule.Local.IsValid() {
		prototype.Local = &vpcv1.SecurityGroupRuleLocalPrototype{CIDRBlock: block(rule.Local)}
	}
	return c.addOnce(ctx, "create_security_group_rule", rule.Name, rule.Group, func(ctx context.Context) (*core.DetailedResponse, error) {
		_, response, err := c.vpc.CreateSecurityGroupRuleWithContext(ctx, &vpcv1.CreateSecurityGroupRuleOptions{SecurityGroupID: &rule.Group, SecurityGroupRulePrototype: prototype})
		return response, err
	}, func() (bool, error) {
		list, response, err := c.vpc.ListSecurityGroupRulesWithContext(ctx, &vpcv1.ListSecurityGroupRulesOptions{SecurityGroupID: &rule.Group})
		return hasNamed(value(list).Rules, rule.Name), c.failure(ctx, "list_security_group_rules", response, err)
	})
}

// AddACLRule adds a rule to its ACL, ahead of rule.Before or else last.
func (c *Client) AddACLRule(ctx context.Context, rule network.ACLRule) error {
	prototype := &vpcv1.NetworkACLRulePrototype{
		Name: &rule.Name, Action: new(string(rule.Action)), Direction: new(string(rule.Direction)), Protocol: new(string(rule.Protocol)),
		Source: block(rule.Source), SourcePortMin: port(rule.SourcePortMin), SourcePortMax: port(rule.SourcePortMax),
		Destination: block(rule.Destination), DestinationPortMin: port(rule.PortMin), DestinationPortMax: port(rule.PortMax),
		Type: widen(rule.ICMPType), Code: widen(rule.ICMPCode),
	}
	if rule.Before != "" {
		prototype.Before = &vpcv1.NetworkACLRuleBeforePrototype{ID: &rule.Before}
	}
	return c.addOnce(ctx, "create_network_acl_rule", rule.Name, rule.ACL, func(ctx context.Context) (*core.DetailedResponse, error) {
		_, response, err := c.vpc.CreateNetworkACLRuleWithContext(ctx, &vpcv1.CreateNetworkACLRuleOptions{NetworkACLID: &rule.ACL, NetworkACLRulePrototype: prototype})
		return response, err
	}, func() (bool, error) {
		acl, response, err := c.vpc.GetNetworkACLWithContext(ctx, &vpcv1.GetNetworkACLOptions{ID: &rule.ACL})
		return hasNamed(value(acl).Rules, rule.Name), c.failure(ctx, "get_network_acl", response, err)
	})
}

// AddRoute adds a route to its table, in the VPC with the given ID.
func (c *Client) AddRoute(ctx context.Context, vpcID string, route network.Route) error {
	options := &vpcv1.CreateVPCRoutingTableRouteOptions{
		VPCID: &vpcID, RoutingTableID: &route.Table, Name: &route.Name, Zone: &vpcv1.ZoneIdentityByName{Name: &route.Zone},
		Destination: block(route.Destination), Action: new(string(route.Action)), Priority: widen(&route.Priority),
	}
	if route.VPNConnection != "" {
		options.NextHop = &vpcv1.RouteNextHopPrototype{ID: &route.VPNConnection}
	} else if route.NextHop.IsValid() {
		options.NextHop = &vpcv1.RouteNextHopPrototype{Address: new(route.NextHop.String())}
	}
	return c.addOnce(ctx, "create_vpc_routing_table_route", route.Name, route.Table, func(ctx context.Context) (*core.DetailedResponse, error) {
		_, response, err := c.vpc.CreateVPCRoutingTableRouteWithContext(ctx, options)
		return response, err
	}, func() (bool, error) {
		routes, err := c.listRoutes(ctx, vpcID, route.Table)
		return hasNamed(routes, route.Name), err
	})
}

// addOnce sends a create again only when it had no clear answer and its name is not found.
func (c *Client) addOnce(ctx context.Context, operation, name, parent string, create func(context.Context) (*core.DetailedResponse, error), exists func() (bool, error)) error {
	if name == "" || parent == "" {
		return fmt.Errorf("%s: %w: it needs a name, and the ID of what it is added to", operation, ErrInvalid)
	}
	for attempt := 0; ; attempt++ {
		response, err := create(notRepeatable(ctx))
		err = c.failure(ctx, operation, response, err)
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrRateLimited) || errors.Is(err, ErrBadAPIKey) {
			return err
		}

		// Even a clear refusal is checked: an earlier attempt may be what took the name or filled the quota.
		found, lookupErr := exists()
		switch {
		case lookupErr == nil && found:
			return nil
		case !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrNameTaken), attempt+1 >= c.options.MaxAttempts:
			return err
		case lookupErr != nil:
			return malformed(operation, fmt.Sprintf("%v; then %v", err, lookupErr))
		}
		if err := sleep(ctx, backoff(c.options.RetryWait, attempt)); err != nil {
			return fmt.Errorf("%s: %w", operation, err)
		}
	}
}

// hasNamed goes through JSON because the SDK has a type for each protocol's rules, and no method that they share.
func hasNamed[T any](items []T, name string) bool {
	return slices.ContainsFunc(items, func(item T) bool {
		var named struct {
			Name string `json:"name"`
		}
		data, err := json.Marshal(item)
		return err == nil && json.Unmarshal(data, &named) == nil && named.Name == name
	})
}

func port(n int) *int64 {
	if n == 0 {
		return nil
	}
	return widen(&n)
}

func widen(n *int) *int64 {
	if n == nil {
		return nil
	}
	return new(int64(*n))
}

func block(prefix netip.Prefix) *string {
	if !prefix.IsValid() {
		return new("0.0.0.0/0")
	}
	return new(prefix.String())
}
