package demo

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/internal/cli"
)

// Result is what a run did. The figures up to HourlyPrice are from when the pods ran.
type Result struct {
	Pods             int            `json:"pods"`
	PodsScheduled    int            `json:"podsScheduled"`
	Nodes            int            `json:"nodes"`
	NodesByZone      map[string]int `json:"nodesByZone"`
	HourlyPrice      joinery.Price  `json:"hourlyPrice"`
	APICalls         map[string]int `json:"apiCalls"`
	InstancesCreated int            `json:"instancesCreated"`
	InstancesLeft    int            `json:"instancesLeft"`
	Seconds          float64        `json:"seconds"`
	// FailedCalls counts the faults that were injected, by kind, and Restarts how often the provider was killed.
	FailedCalls map[ibmsim.Fault]int `json:"failedCalls"`
	Restarts    int                  `json:"restarts"`

	rows [][]string
}

func (r *Result) record(v *view) {
	*r = Result{Restarts: r.Restarts, Pods: len(v.pods) + v.unborn, Nodes: len(v.nodes), NodesByZone: map[string]int{}, HourlyPrice: joinery.PriceFromNanos(0)}
	podsOn := map[string]int{}
	for _, pod := range v.pods {
		if pod.Spec.NodeName != "" {
			r.PodsScheduled++
			podsOn[pod.Spec.NodeName]++
		}
	}
	for _, node := range v.nodes {
		zone := node.Labels[corev1.LabelTopologyZone]
		price, _ := joinery.ParsePrice(node.Annotations[v1alpha1.AnnotationHourlyPrice]) // Unknown if absent.
		r.NodesByZone[zone]++
		r.HourlyPrice = r.HourlyPrice.Add(price)
		r.rows = append(r.rows, []string{node.Name, node.Labels[corev1.LabelInstanceTypeStable], zone, price.String(), strconv.Itoa(podsOn[node.Name])})
	}
	slices.SortFunc(r.rows, func(a, b []string) int { return cmp.Or(cmp.Compare(a[2], b[2]), cmp.Compare(a[0], b[0])) })
}

// WriteNodes writes the table of nodes.
func (r *Result) WriteNodes(w io.Writer) {
	fmt.Fprintln(w)
	_ = cli.Table(w, append([][]string{{"NODE", "PROFILE", "ZONE", "USD/HOUR", "PODS"}}, r.rows...)) // WriteText reports a broken output.
	fmt.Fprintln(w)
}

// WriteText writes the summary.
func (r *Result) WriteText(w io.Writer, _ string) error {
	if r.Pods+r.InstancesCreated == 0 {
		return nil
	}
	_, err := fmt.Fprintf(w, "\n%d of %d pods ran on %d nodes in %d zones, at an illustrative $%s an hour.\n"+
		"The simulated cloud had %d calls and created %d instances; %d are left. That took %.0f s.\n",
		r.PodsScheduled, r.Pods, r.Nodes, len(r.NodesByZone), r.HourlyPrice, sandbox.Total(r.APICalls), r.InstancesCreated, r.InstancesLeft, r.Seconds)
	if failed := sandbox.Total(r.FailedCalls); failed > 0 && err == nil {
		_, err = fmt.Fprintf(w, "%d of those calls failed, and lists lagged. Times that the provider was killed: %d.\n", failed, r.Restarts)
	}
	return err
}
