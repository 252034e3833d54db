package main

import (
	"fmt"
	"io"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/cli"
	"github.com/joinery/joinery/internal/manifest"
	"github.com/joinery/joinery/proxy"
)

// proxyFactFlags say what a list must cover.
type proxyFactFlags struct {
	cmd                                   *cobra.Command
	file                                  string
	endpoints, domains, presets           []string
	nodeSubnets, podRanges, serviceRanges []string
}

func addProxyFactFlags(cmd *cobra.Command) *proxyFactFlags {
	f := &proxyFactFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&f.file, "facts", "", "a `file` with the JSON from joinery discover")
	flags.StringSliceVar(&f.endpoints, "api-server", nil, "the API server's `URL`s")
	flags.StringSliceVar(&f.nodeSubnets, "node-subnet", nil, "the nodes' own `ranges`")
	flags.StringSliceVar(&f.podRanges, "pod-cidr", nil, "the pod `ranges`")
	flags.StringSliceVar(&f.serviceRanges, "service-cidr", nil, "the service `ranges`")
	flags.StringSliceVar(&f.domains, "domain", nil, "the platform's own `domains`")
	flags.StringSliceVar(&f.presets, "preset", nil, "`presets`: ibmcloud, kkp, kkp-dual-stack")
	return f
}

func (f *proxyFactFlags) given() bool {
	return len(f.file)+len(f.endpoints)+len(f.nodeSubnets)+len(f.podRanges)+len(f.serviceRanges)+len(f.domains)+len(f.presets) > 0
}

func (f *proxyFactFlags) read() (proxy.Facts, error) {
	facts := proxy.Facts{Domains: f.domains}
	if f.file != "" {
		docs, report := manifest.Read([]string{f.file}, f.cmd.InOrStdin())
		if err := cli.Unreadable(report); err != nil {
			return facts, err
		}
		if len(docs) != 1 || !docs[0].Has("cluster") {
			return facts, fmt.Errorf("--facts %s is not what `joinery discover -o json` prints", f.file)
		}
		if err := docs[0].Decode(&struct {
			Cluster *joinery.Cluster `json:"cluster"`
		}{&facts.Cluster}); err != nil {
			return facts, err
		}
	}
	facts.Cluster.APIServerEndpoints = append(facts.Cluster.APIServerEndpoints, f.endpoints...)
	for _, preset := range f.presets {
		facts.Presets = append(facts.Presets, proxy.Preset(preset))
	}
	for _, flag := range []struct {
		name   string
		texts  []string
		ranges *[]netip.Prefix
	}{
		{"node-subnet", f.nodeSubnets, &facts.NodeSubnets},
		{"pod-cidr", f.podRanges, &facts.Cluster.PodCIDRs},
		{"service-cidr", f.serviceRanges, &facts.Cluster.ServiceCIDRs},
	} {
		for _, text := range flag.texts {
			prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
			if err != nil {
				return facts, fmt.Errorf("--%s %q is not a range such as 10.0.0.0/24", flag.name, text)
			}
			*flag.ranges = append(*flag.ranges, prefix)
		}
	}
	return facts, nil
}

func newProxyLintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lint",
		Short:   "Say what a no-proxy list lacks for a cluster, and what clients will misread",
		Example: "  joinery proxy lint --facts cluster.json --node-subnet 10.10.20.0/24 --http-proxy \"$HTTP_PROXY\" --no-proxy \"$NO_PROXY\"",
		Args:    proxyNoArgs,
	}
	output, inputFlags, factFlags := cli.AddOutput(cmd), addProxyInputFlags(cmd), addProxyFactFlags(cmd)

	cmd.RunE = func(*cobra.Command, []string) error {
		input, err := inputFlags.require()
		if err != nil {
			return err
		}
		facts, err := factFlags.read()
		if err != nil {
			return err
		}
		settings, report := proxy.Parse(input)
		settings, findings := settings.Complete(facts)
		if err := cli.Unreadable(append(report, findings...)); err != nil {
			return err
		}
		return output.Print(proxyCompleteList{settings.NoProxy}, input.Lint(facts))
	}
	return cmd
}

type proxyCompleteList struct {
	NoProxy proxy.List `json:"noProxy"`
}

func (l proxyCompleteList) WriteText(w io.Writer, _ string) error {
	_, err := fmt.Fprintln(w, l.NoProxy)
	return err
}
