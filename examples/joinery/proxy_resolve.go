package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery/internal/cli"
	"github.com/joinery/joinery/proxy"
	"github.com/joinery/joinery/proxy/kkp"
)

func addProxySelectionFlags(cmd *cobra.Command) *kkp.Selection {
	var selection kkp.Selection
	cmd.Flags().StringVar(&selection.Seed, "seed", "", "the KKP Seed's `name`")
	cmd.Flags().StringVar(&selection.Datacenter, "datacenter", "", "the KKP datacenter's `name`")
	cmd.Flags().StringVar(&selection.Cluster, "cluster", "", "the KKP Cluster's `name`")
	cmd.Flags().StringVar(&selection.Template, "template", "", "the KKP ClusterTemplate's `name`")
	return &selection
}

func newProxyResolveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resolve",
		Short:   "Say what Kubermatic (KKP) would set, and which level gives each value",
		Example: "  joinery proxy resolve -f seed.yaml -f cluster.yaml --for node --cluster my-user-cluster",
		Args:    proxyNoArgs,
	}
	output, files, selection := cli.AddOutput(cmd), cli.AddFiles(cmd, "KKP's objects"), addProxySelectionFlags(cmd)
	consumer := cmd.Flags().String("for", "", "the `consumer`: master, seed, control-plane or node")
	cmd.MarkFlagsOneRequired("filename")
	cmd.MarkFlagsOneRequired("for")

	cmd.RunE = func(*cobra.Command, []string) error {
		docs, report, err := files.Read()
		if err != nil {
			return err
		}
		var manifests [][]byte
		for _, doc := range docs {
			manifests = append(manifests, doc.JSON())
		}
		objects, findings := kkp.Read(manifests...)
		if report = append(report, findings...); report.HasErrors() {
			return cli.Unreadable(report)
		}
		resolution, findings := objects.Resolve(proxy.Consumer(*consumer), *selection)
		if report = append(report, findings...); report.HasErrors() {
			return cli.Unreadable(report)
		}
		return output.Print(proxyResolution(resolution), report)
	}
	return cmd
}

type proxyResolution proxy.Resolution

func (r proxyResolution) WriteText(w io.Writer, _ string) error {
	rows := [][]string{{"SETTING", "FROM", "VALUE"}}
	for _, setting := range [][2]string{{"httpProxy", r.HTTPProxy}, {"httpsProxy", r.HTTPSProxy}, {"noProxy", strings.Join(r.NoProxy, ",")}} {
		rows = append(rows, []string{setting[0], cmp.Or(string(r.Sources[setting[0]]), "-"), cmp.Or(setting[1], "not set")})
	}
	return cli.Table(w, rows)
}
