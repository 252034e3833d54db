package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni"
	"github.com/joinery/joinery/internal/cli"
)

func addMatrixFlags(cmd *cobra.Command) *cni.MatrixOptions {
	var options cni.MatrixOptions
	cmd.Flags().Var(portsFlag(&options.Ports), "port", "look only at this `port`, such as tcp/443 or icmp (repeatable)")
	cmd.Flags().BoolVar(&options.IPv6, "ipv6", false, "list IPv6 flows even if no policy names an IPv6 range")
	return &options
}

func newPolicyMatrixCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "matrix", Short: "List who can reach whom", Example: "  joinery policy matrix -f manifests/", Args: cobra.NoArgs}
	output, load, options := cli.AddOutput(cmd), addWorkloadSource(cmd), addMatrixFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		network, report, err := load()
		if err != nil {
			return err
		}
		connections, findings := network.Matrix(*options)
		if err := cli.Unreadable(findings); err != nil {
			return err
		}
		return output.Print(connectionMatrix{network.CNI(), connections}, report)
	}
	return cmd
}

type connectionMatrix struct {
	CNI         joinery.CNIName  `json:"cni"`
	Connections []cni.Connection `json:"connections"`
}

func (m connectionMatrix) WriteText(w io.Writer, _ string) error {
	rows := [][]string{{"FROM", "TO", "VERDICT", "PORTS"}}
	for _, c := range m.Connections {
		for i, ports := range [][]cni.Port{c.Allowed, c.Ambiguous, c.Unknown} {
			if len(ports) > 0 {
				rows = append(rows, pairRow(c.Pair, string([]cni.Verdict{cni.Allowed, cni.Ambiguous, cni.Unknown}[i]), ports))
			}
		}
	}
	return cli.Table(w, rows)
}

func pairRow(pair cni.Pair, verdict string, ports []cni.Port) []string {
	text := strings.Trim(fmt.Sprint(ports), "[]")
	if pair.IPv6 {
		text += " (IPv6)"
	}
	return []string{pair.From, pair.To, verdict, text}
}

func newPolicyDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "List the flows that a change opens or closes",
		Example: "  joinery policy diff -f workloads.yaml --before old/ --after new/\n" +
			"  joinery policy render -f intent.yaml --cni antrea | joinery policy diff -f cluster.yaml --after -",
		Args: cobra.NoArgs,
	}
	output, common, options := cli.AddOutput(cmd), cli.AddFiles(cmd, "what both sides have"), addMatrixFlags(cmd)
	before := cmd.Flags().StringArray("before", nil, "a `file` or directory of what only the old side has (repeatable)")
	after := cmd.Flags().StringArray("after", nil, "a `file` or directory of what only the new side has (repeatable)")
	var loading cni.ReadOptions
	addTargetFlags(cmd, &loading.Target, &loading.Cluster)
	cmd.MarkFlagsOneRequired("before", "after")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all := slices.Concat(common.Paths, *before, *after)
		if first := slices.Index(all, "-"); first >= 0 && slices.Contains(all[first+1:], "-") {
			return errors.New("standard input can be read only once")
		}
		var files [3][]joinery.File
		for i, paths := range [][]string{common.Paths, *before, *after} {
			var err error
			if files[i], err = cli.Load(cmd, paths); err != nil {
				return err
			}
		}
		cli.Progress(cmd, "Comparing the two sides")
		networks, report := readSides([2][]joinery.File{slices.Concat(files[0], files[1]), slices.Concat(files[0], files[2])}, loading)
		if err := cli.Unreadable(report); err != nil {
			return err
		}
		changes, findings := cni.Diff(networks[0], networks[1], *options)
		if err := cli.Unreadable(findings); err != nil {
			return err
		}
		return output.Print(verdictChanges{changes}, append(report, networks[1].Lint()...))
	}
	return cmd
}

// readSides gives a side that has only Kubernetes' own kinds the CNI of the other side.
func readSides(files [2][]joinery.File, options cni.ReadOptions) (networks [2]*cni.Network, report joinery.Report) {
	var reports [2]joinery.Report
	for side := range files {
		networks[side], reports[side] = cni.Read(files[side], options)
	}
	for side := range files {
		if own, other := networks[side], networks[1-side]; own != nil && other != nil && own.CNI() == cni.Kubernetes && other.CNI() != cni.Kubernetes {
			options.CNI = other.CNI()
			networks[side], reports[side] = cni.Read(files[side], options)
		}
	}
	return networks, append(reports[0], slices.DeleteFunc(reports[1], func(f joinery.Finding) bool { return slices.Contains(reports[0], f) })...)
}

type verdictChanges struct {
	Changes []cni.Change `json:"changes"`
}

func (c verdictChanges) WriteText(w io.Writer, _ string) error {
	if len(c.Changes) == 0 {
		_, err := fmt.Fprintln(w, "No verdict changes.")
		return err
	}
	rows := [][]string{{"FROM", "TO", "CHANGE", "PORTS"}}
	for _, change := range c.Changes {
		rows = append(rows, pairRow(change.Pair, fmt.Sprintf("%s -> %s", change.Before, change.After), change.Ports))
	}
	return cli.Table(w, rows)
}
