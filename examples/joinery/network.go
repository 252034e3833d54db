package main

import (
	"github.com/spf13/cobra"
)

func newNetworkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "network", Short: "Plan, check, apply and draw what a cluster needs from its VPC"}
	cmd.AddCommand(newNetworkPlanCommand(), newNetworkCheckCommand(), newNetworkApplyCommand(), newNetworkGraphCommand())
	return cmd
}
