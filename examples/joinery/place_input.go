package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/cli"
	"github.com/joinery/joinery/internal/suggest"
	"github.com/joinery/joinery/placement"
)

// placeInput is the flags that say which subnets there are.
type placeInput struct {
	files       *cli.Files
	live        bool
	region, vpc string
	subnets     []string
}

func addPlaceInput(cmd *cobra.Command) *placeInput {
	in := &placeInput{files: cli.AddFiles(cmd, "the output of 'ibmcloud is subnets --output json'")}
	cmd.Flags().BoolVar(&in.live, "live", false, "ask IBM Cloud, with IBMCLOUD_API_KEY")
	cmd.Flags().StringVar(&in.region, "region", "", "the `region` to ask with --live")
	cmd.Flags().StringVar(&in.vpc, "vpc", "", "only subnets of the VPC with this `ID`")
	cmd.Flags().StringSliceVar(&in.subnets, "subnet", nil, "only these `subnets`, by name or ID")
	cmd.MarkFlagsMutuallyExclusive("live", "filename")
	cmd.MarkFlagsOneRequired("live", "filename")
	return in
}

// read returns the subnets that --vpc and --subnet allow.
func (in *placeInput) read(ctx context.Context) ([]joinery.Subnet, joinery.Report, error) {
	subnets, report, err := in.all(ctx)
	if err != nil {
		return nil, nil, err
	}
	if vpcs := placeVPCs(subnets); in.vpc != "" && !slices.Contains(vpcs, in.vpc) {
		report.AddError("placement.unknown", "--vpc", fmt.Sprintf("no subnet is in a VPC with the ID %q", in.vpc), suggest.Fix(in.vpc, vpcs))
	}
	subnets = slices.DeleteFunc(subnets, func(s joinery.Subnet) bool { return in.vpc != "" && s.VPC != in.vpc })

	var known []string
	for _, s := range subnets {
		known = append(known, s.Name, s.ID)
	}
	for _, name := range in.subnets {
		if !slices.Contains(known, name) {
			report.AddError("placement.unknown", "--subnet", fmt.Sprintf("there is no usable subnet %q", name), suggest.Fix(name, known))
		}
	}
	subnets = slices.DeleteFunc(subnets, func(s joinery.Subnet) bool {
		return len(in.subnets) > 0 && !slices.Contains(in.subnets, s.Name) && !slices.Contains(in.subnets, s.ID)
	})
	if vpcs := placeVPCs(subnets); len(vpcs) > 1 {
		report.AddWarning("placement.several-vpcs", "", "the subnets are in several VPCs, and a cluster's nodes belong in one", "give --vpc one of "+strings.Join(vpcs, ", "))
	}
	return subnets, report, cli.Unreadable(report)
}

func (in *placeInput) all(ctx context.Context) ([]joinery.Subnet, joinery.Report, error) {
	if in.live {
		client, err := liveClient(in.region)
		if err != nil {
			return nil, nil, err
		}
		subnets, err := client.Subnets(ctx, "")
		if err != nil {
			return nil, nil, instancesCloudError(client, err)
		}
		return subnets, nil, nil
	}
	name, data, report, err := instancesJoinFiles(in.files)
	if err != nil {
		return nil, nil, err
	}
	subnets, findings := placement.ReadSubnets(name, data)
	report = append(report, findings...)
	return subnets, report, cli.Unreadable(report)
}

func placeVPCs(subnets []joinery.Subnet) []string {
	var vpcs []string
	for _, s := range subnets {
		vpcs = append(vpcs, s.VPC)
	}
	slices.Sort(vpcs)
	return slices.Compact(vpcs)
}
