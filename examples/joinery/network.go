package main

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/cli"
	"github.com/joinery/joinery/internal/manifest"
	"github.com/joinery/joinery/network"
)

func newNetworkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "network", Short: "Plan, check, apply and draw what a cluster needs from its VPC"}
	cmd.AddCommand(newNetworkPlanCommand(), newNetworkCheckCommand(), newNetworkApplyCommand(), newNetworkGraphCommand())
	return cmd
}

// networkSource is the flags that say where a VPC is read from.
type networkSource struct {
	files       *cli.Files
	live        bool
	region, vpc string
}

func addNetworkSource(cmd *cobra.Command) *networkSource {
	s := &networkSource{files: cli.AddFiles(cmd, "JSON from 'ibmcloud is' or the API")}
	cmd.Flags().BoolVar(&s.live, "live", false, "read the VPC from IBM Cloud, with the key in IBMCLOUD_API_KEY")
	cmd.Flags().StringVar(&s.region, "region", "", "the `region` for --live")
	cmd.Flags().StringVar(&s.vpc, "vpc", "", "the VPC's `name` or ID, for --live or when the input has several")
	return s
}

// networkInput is a VPC, and the Kubernetes Nodes that were among the files.
type networkInput struct {
	network.Network
	nodes  []network.NodePods
	report joinery.Report
}

func (s *networkSource) read(cmd *cobra.Command) (networkInput, error) {
	input, dumps, err := s.readFiles()
	switch {
	case err != nil:
		return input, err
	case s.live && s.vpc == "":
		return input, errors.New("--live needs --vpc")
	case s.live:
		client, err := liveClient(s.region)
		if err == nil {
			input.Network, err = client.Network(cmd.Context(), s.vpc)
		}
		return input, err
	case len(s.files.Paths) == 0:
		return input, errors.New("give the VPC with -f, or read it with --live")
	}

	objects := make([][]byte, len(dumps))
	for i, doc := range dumps {
		objects[i] = doc.JSON()
	}
	var findings joinery.Report
	input.Network, findings, _ = network.FromDumps(objects) // The findings have the error.
	for _, finding := range findings {
		// FromDumps knows each object only as "file N".
		number, _, _ := strings.Cut(strings.TrimPrefix(finding.Path, "file "), ":")
		if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(dumps) {
			finding.Path = dumps[n-1].Position()
		}
		input.report = append(input.report, finding)
	}
	return input, cli.Unreadable(input.report)
}

// readFiles takes the Nodes out of the files, and returns the rest.
func (s *networkSource) readFiles() (input networkInput, dumps []manifest.Document, _ error) {
	docs, warnings, err := s.files.Read()
	if input.report = warnings; err != nil {
		return input, nil, err
	}
	for _, doc := range docs {
		if doc.Kind != "Node" {
			dumps = append(dumps, doc)
			continue
		}
		nodes, err := networkPodsOf(doc, &input.report)
		if err != nil {
			return input, nil, err
		}
		input.nodes = append(input.nodes, nodes...)
	}
	if s.live && len(dumps) > 0 {
		return input, nil, errors.New("with --live, -f takes only Kubernetes Nodes")
	}
	return input, dumps, nil
}

func networkPodsOf(doc manifest.Document, report *joinery.Report) ([]network.NodePods, error) {
	var node struct {
		Spec struct {
			PodCIDR  netip.Prefix   `json:"podCIDR"`
			PodCIDRs []netip.Prefix `json:"podCIDRs"`
		} `json:"spec"`
		Status struct {
			Addresses []struct {
				Type    string `json:"type"`
				Address string `json:"address"`
			} `json:"addresses"`
		} `json:"status"`
	}
	if err := doc.Decode(&node); err != nil {
		return nil, err
	}
	for _, listed := range node.Status.Addresses {
		address, _ := netip.ParseAddr(listed.Address)
		for _, cidr := range append(node.Spec.PodCIDRs, node.Spec.PodCIDR) {
			if listed.Type == "InternalIP" && address.Is4() && cidr.Addr().Is4() {
				return []network.NodePods{{Address: address, PodCIDR: cidr}}, nil
			}
		}
	}
	report.AddWarning("network.node-skipped", doc.Position(), "Node "+doc.Name+" lacks an IPv4 InternalIP or pod range, so no route is planned to it", "give both with --node")
	return nil, nil
}
