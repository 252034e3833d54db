package cni

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/internal/antrea"
	"github.com/joinery/joinery/cni/internal/calico"
	"github.com/joinery/joinery/cni/internal/cilium"
	"github.com/joinery/joinery/cni/internal/kube"
	"github.com/joinery/joinery/cni/internal/plan"
)

// RenderOptions say what to render an intent for. Only Target.CNI is required.
type RenderOptions struct {
	Target
	// Cluster gives the DNS addresses for AllowDNS, and the pod ranges that a CIDR is checked against.
	Cluster joinery.Cluster
	// Nearest accepts the nearest form where there is no exact one. The report then lists the verdicts that change.
	Nearest bool
	// AntreaGroups puts selectors and CIDRs into ClusterGroups.
	AntreaGroups bool
	// AntreaTierAdmins, if any, are the only users who may edit the tiers above application. It needs Tanzu's Antrea.
	AntreaTierAdmins []string
	// CalicoCRDs writes crd.projectcalico.org/v1, which kubectl can apply to a cluster without Calico's API server.
	CalicoCRDs bool
}

// Render returns the objects that enforce the intent, in the order to apply them. They hold only
// the fields that were set, as server-side apply wants. If the report has an error there are none.
func Render(intent Intent, options RenderOptions) ([]unstructured.Unstructured, joinery.Report) {
	c := compile(intent, options.Cluster.DNSIPs)
	c.report = append(c.report, options.check(joinery.CNIAntrea, joinery.CNICalico, joinery.CNICilium, Kubernetes)...)
	if options.CNI != joinery.CNIAntrea && (options.AntreaGroups || len(options.AntreaTierAdmins) > 0) || options.CNI != joinery.CNICalico && options.CalicoCRDs {
		c.report.AddError("cni.invalid-target", "", "an option is for another CNI than "+string(options.CNI), "remove it")
	}
	if c.report.HasErrors() {
		return nil, c.report
	}
	out := &plan.Output{Nearest: options.Nearest, Report: c.report}
	switch options.CNI {
	case joinery.CNIAntrea:
		antrea.Render(out, c.custom, c.policies, antrea.Options{
			BetaAPI: options.atLeast(antreaBeta), ICMP: options.has(FeatureICMP), Except: options.has(FeatureCIDRExcept),
			Groups: options.AntreaGroups, TierAdmins: options.AntreaTierAdmins, Name: intent.Name,
		})
	case joinery.CNICalico:
		calico.Render(out, c.policies, calico.Options{Tiers: options.has(FeatureTiers), Storage: options.CalicoCRDs, StoragePrefix: !options.atLeast("3.32")})
	case joinery.CNICilium:
		cilium.Render(out, c.policies, cilium.Options{
			Passive: options.has(FeaturePassiveDeny), PortRanges: options.has(FeaturePortRanges), ICMP: options.has(FeatureICMP), PodCIDRs: options.Cluster.PodCIDRs,
		})
	default:
		kube.Render(out, c.policies)
	}
	refuseNameClashes(out)
	if out.Report.HasErrors() {
		return nil, out.Report
	}
	objects := newObjects(intent.Name, out.Objects...)
	if out.Approximate {
		out.Report = append(out.Report, changedVerdicts(c.policies, objects, options.Target)...)
	}
	return objects, out.Report
}

func refuseNameClashes(out *plan.Output) {
	seen := map[[3]string]bool{}
	for _, o := range out.Objects {
		key := [3]string{o.Kind, o.Namespace, o.Name}
		if seen[key] {
			out.Impossible("spec.policies", fmt.Sprintf("two policies would both make the %s %s", o.Kind, o.Name), "rename the policy of that name")
		}
		seen[key] = true
	}
}
