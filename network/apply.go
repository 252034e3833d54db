package network

import (
	"context"
	"fmt"
	"slices"

	"github.com/joinery/joinery"
)

// Cloud is a live account, such as an *ibmcloud.Client. It has no way to change or delete anything.
// Each Add must do nothing if something of that name is there already.
type Cloud interface {
	// Network takes a VPC's name or ID, and AddRoute its ID.
	Network(ctx context.Context, vpc string) (Network, joinery.Report, error)
	AddRule(ctx context.Context, rule Rule) error
	AddACLRule(ctx context.Context, rule ACLRule) error
	AddRoute(ctx context.Context, vpc string, route Route) error
}

// ApplyOptions adjust Apply. The zero value is a dry run.
type ApplyOptions struct {
	_ [0]func() // Not comparable, so that any kind of field can be added.

	// Write makes the changes.
	Write bool
	// Approved, if set, is a plan that was reviewed. Should the VPC need anything else by now, nothing is applied.
	Approved *Plan
}

// Applied is what the live VPC lacked, and how much of that was added.
type Applied struct {
	Plan
	// Added counts through the plan's routes, then its ACL rules, then its rules.
	Added int `json:"added"`
}

// Apply plans against the live VPC, and adds what is missing unless the report has an error. It keeps no state:
// after an error or an interruption, call it again. The request must name the VPC and the security group.
func Apply(ctx context.Context, cloud Cloud, request Request, options ApplyOptions) (Applied, joinery.Report, error) {
	applied := Applied{Plan: emptyPlan(request)}
	var report joinery.Report
	if request.VPC == "" || request.SecurityGroup == "" {
		report.AddError("network.bad-value", "request", "applying needs a VPC and a security group", "name both")
		return applied, report, nil
	}
	live, warnings, err := cloud.Network(ctx, request.VPC)
	if err != nil {
		return applied, nil, fmt.Errorf("reading the VPC: %w", err)
	}
	applied.Plan, report = live.Plan(request)
	report = append(warnings, report...)
	changes := applied.changes(cloud)
	if options.Approved != nil {
		approved := options.Approved.changes(cloud)
		for _, c := range changes {
			if !slices.ContainsFunc(approved, func(a change) bool { return a.what == c.what && a.where == c.where }) {
				report.AddError("network.plan-stale", c.where, "the VPC needs something that the saved plan lacks: "+c.what, "plan again against the VPC as it is now")
			}
		}
	}
	if report.HasErrors() || !options.Write {
		return applied, report, nil
	}
	for _, c := range changes {
		if err := ctx.Err(); err != nil {
			return applied, report, err
		}
		if err := c.add(ctx); err != nil {
			return applied, report, fmt.Errorf("adding to %s: %s: %w", c.where, c.what, err)
		}
		applied.Added++
	}
	return applied, report, nil
}

type change struct {
	what, where string
	add         func(context.Context) error
}

func (p Plan) changes(cloud Cloud) (changes []change) {
	for _, route := range p.Routes {
		changes = append(changes, change{route.String(), "routing table " + route.Table, func(ctx context.Context) error { return cloud.AddRoute(ctx, p.VPC, route) }})
	}
	for _, rule := range p.ACLRules {
		what := rule.String()
		if rule.Before != "" {
			what += " before rule " + rule.Before
		}
		changes = append(changes, change{what, "ACL " + rule.ACL, func(ctx context.Context) error { return cloud.AddACLRule(ctx, rule) }})
	}
	for _, rule := range p.Rules {
		changes = append(changes, change{rule.String(), "security group " + rule.Group, func(ctx context.Context) error { return cloud.AddRule(ctx, rule) }})
	}
	return changes
}
