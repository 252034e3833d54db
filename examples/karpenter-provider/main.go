// Command karpenter-provider is a Karpenter provider for IBM Cloud VPC, assembled from Joinery's packages.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery/internal/cli"
)

func main() {
	root := &cobra.Command{Use: "karpenter-provider", Short: "Karpenter for IBM Cloud VPC"}
	root.AddCommand(newRunCommand(), newDemoCommand(), newCheckCommand(), newConvertCommand(), newChartCommand())
	os.Exit(cli.Main(root))
}
