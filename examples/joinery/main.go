// Command joinery is a command line over Joinery's packages, for platform tooling.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery/internal/cli"
)

func main() { os.Exit(cli.Main(newRoot())) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "joinery",
		Short: "Find out before launch whether, where and how a node will join",
	}
	root.AddCommand(
		newDiscoverCommand(),
		newUserDataCommand(),
		newInstancesCommand(),
		newPlaceCommand(),
		newNetworkCommand(),
		newNSXCommand(),
		newProxyCommand(),
		newPolicyCommand(),
		newTanzuCommand(),
		newPoolsCommand(),
	)
	return root
}
