package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery/examples/karpenter-provider/chart"
)

func newChartCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "chart DIRECTORY",
		Short:   "Write the Helm chart, with all its CRDs, into a new directory",
		Example: "  karpenter-provider chart ./karpenter-ibm\n  helm install karpenter ./karpenter-ibm --namespace karpenter --set image.repository=REPOSITORY",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if entries, _ := os.ReadDir(args[0]); len(entries) > 0 { // Write reports a path that cannot be used.
				return fmt.Errorf("%s is not empty: name a new directory, since Helm would take all its files into the chart", args[0])
			}
			if err := chart.Write(args[0]); err != nil {
				return fmt.Errorf("writing the chart: %w", err)
			}
			cmd.PrintErrf("Wrote the chart into %s, where values.yaml lists its settings.\n", args[0])
			return nil
		},
	}
}
