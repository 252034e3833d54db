package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/internal/cli"
)

func newDiscoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "discover",
		Short:   "Find what a new node must know about a cluster",
		Example: "  joinery discover\n  joinery discover -f dump.yaml -o json > cluster.json",
		Args:    cobra.NoArgs,
	}
	output, files := cli.AddOutput(cmd), cli.AddFiles(cmd, "saved kubectl output, in place of a live cluster")
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	var options discovery.Options
	cmd.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "kubeconfig `file`; the default is kubectl's")
	cmd.Flags().StringVar(&options.APIServerEndpoint, "api-server", "", "the `URL` that nodes use, in place of the discovered one")
	cmd.MarkFlagsMutuallyExclusive("kubeconfig", "filename")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		docs, warnings, err := files.Read()
		if err != nil {
			return err
		}
		var cluster joinery.Cluster
		var report joinery.Report
		if len(files.Paths) > 0 {
			var objects [][]byte
			for _, doc := range docs {
				objects = append(objects, doc.JSON())
			}
			cluster, report, err = discovery.FromManifests(objects, options)
		} else {
			var kube kubernetes.Interface
			if kube, err = connect(rules); err == nil {
				cluster, report, err = discovery.Discover(cmd.Context(), kube, options)
			}
		}
		if err != nil {
			return err
		}
		return output.Print(discovered{discovery.Save(cluster)}, append(warnings, report...))
	}
	return cmd
}

func connect(rules *clientcmd.ClientConfigLoadingRules) (kubernetes.Interface, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.Timeout, config.QPS = 30*time.Second, 50
	return kubernetes.NewForConfig(config)
}

type discovered struct{ discovery.Saved }

func (d discovered) WriteText(w io.Writer, _ string) error {
	c := d.Cluster
	rows := [][]string{{"FACT", "VALUE", "FROM"}}
	for _, fact := range [][2]string{
		{"version", c.Version},
		{"apiServerEndpoints", words(c.APIServerEndpoints)},
		{"caBundle", fmt.Sprintf("%d certificate(s)", strings.Count(c.CABundle, "BEGIN CERTIFICATE"))},
		{"dnsIPs", words(c.DNSIPs)},
		{"domain", c.Domain},
		{"podCIDRs", words(c.PodCIDRs)},
		{"serviceCIDRs", words(c.ServiceCIDRs)},
		{"runtime", c.Runtime.Name + " " + c.Runtime.Version},
		{"cni", c.CNI.Name + " " + c.CNI.Mode},
	} {
		if source, found := d.Sources[fact[0]]; found {
			rows = append(rows, []string{fact[0], fact[1], source})
		} else {
			rows = append(rows, []string{fact[0], "unknown", "-"})
		}
	}
	return cli.Table(w, rows)
}

func words[T any](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return strings.Join(texts, " ")
}
