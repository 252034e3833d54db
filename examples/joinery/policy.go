package main

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni"
	"github.com/joinery/joinery/internal/cli"
)

func newPolicyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "policy", Short: "Render network policies, and work out what they allow"}
	cmd.AddCommand(newPolicyRenderCommand(), newPolicyCheckCommand(), newPolicyMatrixCommand(), newPolicyDiffCommand(), newPolicyLintCommand())
	return cmd
}

// policyList is a repeatable flag of parsed values.
type policyList[T any] struct {
	values *[]T
	parse  func(string) (T, error)
}

func (policyList[T]) String() string { return "" }

func (policyList[T]) Type() string { return "value" }

func (l policyList[T]) Set(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		value, err := l.parse(strings.TrimSpace(part))
		if err != nil {
			return err
		}
		*l.values = append(*l.values, value)
	}
	return nil
}

func policyCIDRs(values *[]netip.Prefix) policyList[netip.Prefix] {
	return policyList[netip.Prefix]{values, func(text string) (netip.Prefix, error) {
		if addr, err := netip.ParseAddr(text); err == nil {
			return netip.PrefixFrom(addr, addr.BitLen()), nil
		}
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return prefix, fmt.Errorf("%q is not an address or a CIDR like 192.0.2.0/24", text)
		}
		return prefix, nil
	}}
}

func policyPorts(values *[]cni.Port) policyList[cni.Port] {
	return policyList[cni.Port]{values, func(text string) (cni.Port, error) { return cni.Port(text), nil }}
}

func addPolicyClusterFlags(cmd *cobra.Command, target *cni.Target, cluster *joinery.Cluster) {
	cmd.Flags().StringVar(&target.CNI, "cni", "", "the CNI's `name`: antrea, calico, cilium or kubernetes")
	cmd.Flags().StringVar(&target.Version, "cni-version", "", "the CNI's `version`; the default is the current one")
	cmd.Flags().Var(policyCIDRs(&cluster.PodCIDRs), "pod-cidr", "the cluster's pod `range` (repeatable)")
	cmd.Flags().Var(policyList[netip.Addr]{&cluster.DNSIPs, netip.ParseAddr}, "dns-ip", "an `address` of cluster DNS (repeatable)")
}

// addPolicyNetwork gives cmd the flags that describe a cluster, and returns the function that loads and lints it.
func addPolicyNetwork(cmd *cobra.Command) func() (*cni.Network, joinery.Report, error) {
	var options cni.LoadOptions
	paths := cli.AddFiles(cmd, "policies, workloads and namespaces")
	addPolicyClusterFlags(cmd, &options.Target, &options.Cluster)
	_ = cmd.MarkFlagRequired("filename") // The flag was just added.
	return func() (*cni.Network, joinery.Report, error) {
		files, err := cli.Load(cmd, paths.Paths)
		if err != nil {
			return nil, nil, err
		}
		network, report := cni.Load(files, options)
		if err := cli.Unreadable(report); err != nil {
			return nil, nil, err
		}
		return network, append(report, network.Lint()...), nil
	}
}

func newPolicyLintCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lint", Short: "Find rules that cannot be what was meant", Example: "  joinery policy lint -f manifests/", Args: cobra.NoArgs}
	output, load := cli.AddOutput(cmd), addPolicyNetwork(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		_, report, err := load()
		if err != nil {
			return err
		}
		return output.Print(nil, report)
	}
	return cmd
}
