package main

import (
	"encoding/base64"
	"fmt"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery/network/nsx/nsxsim"
)

func newNSXSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "simulate",
		Short:   "Run a simulated NSX manager on loopback until interrupted, and print its settings",
		Example: "  joinery nsx simulate --segment 195.115.4.1/24 > nsx.yaml &",
		Args:    cobra.NoArgs,
	}
	segment := cmd.Flags().String("segment", "195.115.4.1/24", "the nodes' `subnet`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := netip.ParsePrefix(*segment); err != nil {
			return fmt.Errorf("--segment: %q is not a subnet such as 195.115.4.1/24", *segment)
		}
		server := nsxsim.Start(nsxsim.Options{})
		defer server.Close()
		server.SetGateway(nsxsim.NewGateway("pods", *segment))
		if _, err := fmt.Fprint(cmd.OutOrStdout(), simulatorSettings(server)); err != nil {
			return err
		}
		<-cmd.Context().Done()
		return nil
	}
	return cmd
}

func simulatorSettings(server *nsxsim.Server) string {
	return fmt.Sprintf("NSXT_MANAGER_HOST: %q\nNSXT_ROUTER_PATH: /infra/tier-1s/pods\nNSXT_USERNAME: %s\nNSXT_PASSWORD: %s\nNSXT_ROOT_CA_DATA_B64: %s\n",
		server.Host, nsxsim.Username, nsxsim.Password, base64.StdEncoding.EncodeToString(server.CA))
}
