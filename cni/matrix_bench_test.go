package cni_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni"
)

const (
	benchWorkloads  = 500
	benchNamespaces = 25
)

func benchName(i int) string { return fmt.Sprintf("ns%d/app%d", i%benchNamespaces, i) }

// largeCluster has 1,000 policies: for each workload, a NetworkPolicy for ingress and an Antrea policy for egress.
// Each pod has an address of its own. Egress is open but for a few rules, and a fifth of the workloads accept every namespace.
func largeCluster(replicas int) []joinery.File {
	g := newGenerator(1)
	var policies []string
	var all []joinery.File
	for i := range benchWorkloads {
		own := fmt.Sprintf("podSelector: {matchLabels: {app: app%d}}", i)
		from := fmt.Sprintf("{podSelector: {}}, {namespaceSelector: {}, podSelector: {matchLabels: {team: team%d}}}", g.IntN(20))
		if i%5 == 0 {
			from = "{namespaceSelector: {}}"
		}
		policies = append(policies,
			networkPolicy(benchName(i), fmt.Sprintf("%s, ingress: [{from: [%s], ports: [{port: %d}]}]", own, from, 8000+g.IntN(10))),
			antreaPolicy(fmt.Sprintf("app%d", i), fmt.Sprintf("priority: %d, appliedTo: [{%s}], egress: [{action: Drop, to: [{ipBlock: {cidr: 192.0.2.%d/32}}]}, "+
				"{action: Drop, to: [{podSelector: {matchLabels: {team: team%d}}}], ports: [{port: 8000, endPort: 8003}]}]", i+1, own, g.IntN(50), g.IntN(20))))
		var pods strings.Builder
		for r := range replicas {
			n := i*replicas + r
			fmt.Fprintf(&pods, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "ns%d", "name": "app%d-%d", "labels": {"app": "app%d", "team": "team%d"},
"ownerReferences": [{"controller": true, "kind": "ReplicaSet", "name": "app%d"}]}, "status": {"podIP": "10.%d.%d.%d"}}`, i%benchNamespaces, i, r, i, i%20, i, n>>16, n>>8&255, n&255)
		}
		all = append(all, joinery.File{Data: []byte(pods.String())})
	}
	return append(all, files(policies...)...)
}

func BenchmarkMatrix(b *testing.B) {
	for _, replicas := range []int{20, 200} {
		cluster := largeCluster(replicas)
		var network *cni.Network
		load := func(b *testing.B) {
			loaded, report := cni.Read(cluster, cni.ReadOptions{})
			require.NoError(b, report.Err())
			network = loaded
		}
		load(b)
		prefix := fmt.Sprintf("pods=%d/", replicas*benchWorkloads)
		b.Run(prefix+"matrix", func(b *testing.B) {
			for b.Loop() {
				connections, findings := network.Matrix(cni.MatrixOptions{})
				require.NoError(b, findings.Err())
				b.ReportMetric(float64(len(connections)), "connections")
			}
		})
		if replicas > 20 {
			continue
		}
		b.Run(prefix+"check-each-pair", func(b *testing.B) {
			for b.Loop() {
				for pair := range benchWorkloads * benchWorkloads {
					if _, report := network.Check(cni.Query{From: benchName(pair / benchWorkloads), To: benchName(pair % benchWorkloads), Port: "tcp/8000"}); report.HasErrors() {
						b.Fatal(report.Err())
					}
				}
			}
		})
		b.Run(prefix+"load", func(b *testing.B) {
			for b.Loop() {
				load(b)
			}
		})
	}
}
