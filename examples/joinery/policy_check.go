package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni"
	"github.com/joinery/joinery/internal/cli"
)

func newPolicyCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Give the verdict on one flow, and the rule that decides it",
		Example: "  joinery policy check -f manifests/ --from shop/web --to shop/db --port tcp/5432",
		Args:    cobra.NoArgs,
	}
	output := cli.AddCheckOutput(cmd)
	load := addWorkloadSource(cmd)
	var query cni.Query
	cmd.Flags().StringVar(&query.From, "from", "", "the `source`: namespace/name of a pod or workload, or an address")
	cmd.Flags().StringVar(&query.To, "to", "", "the `destination`: the same, a Service, a host name, or name=address")
	cmd.Flags().StringVar((*string)(&query.Port), "port", "", "the `port`, such as tcp/443, udp/53 or icmp/8")
	cmd.Flags().BoolVar(&query.IPv6, "ipv6", false, "ask about IPv6 between pods")
	for _, flag := range []string{"from", "to", "port"} {
		_ = cmd.MarkFlagRequired(flag) // The flag was just added.
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		network, report, err := load()
		if err != nil {
			return err
		}
		decision, findings := network.Check(query)
		if err := cli.Unreadable(findings); err != nil {
			return err
		}
		return output.Print(flowDecision{decision, network.CNI()}, append(report, network.Lint()...))
	}
	return cmd
}

type flowDecision struct {
	cni.Decision
	CNI joinery.CNIName `json:"cni"`
}

func (d flowDecision) Yes() bool { return d.Verdict == cni.Allowed }

func (d flowDecision) Cases() []cli.Case {
	checked := cli.Case{Name: "the flow is allowed"}
	if !d.Yes() {
		checked.Failure = string(d.Verdict) + ": " + d.DecidedBy
	}
	for _, step := range d.Steps {
		if step.Action == cni.Deny || checked.Position == "" {
			checked.Position = step.Position
		}
	}
	return []cli.Case{checked}
}

func (d flowDecision) WriteText(w io.Writer, _ string) error {
	why := d.DecidedBy
	if d.Assumes != "" {
		why += ", as far as the files show; " + d.Assumes
	}
	if _, err := fmt.Fprintf(w, "%s: %s\n", d.Verdict, cli.Printable(why)); err != nil || len(d.Steps) == 0 {
		return err
	}
	if _, err := fmt.Fprintln(w); err != nil {
		return err
	}
	rows := [][]string{{"SIDE", "ACTION", "AT", "RULE"}}
	for _, step := range d.Steps {
		if len(step.DependsOn) > 0 {
			step.Action += "?"
		}
		rows = append(rows, []string{string(step.Direction), string(step.Action), step.Position, step.Rule})
	}
	return cli.Table(w, rows)
}
