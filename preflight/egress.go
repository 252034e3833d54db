package preflight

import (
	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/network"
)

// checkEgress is certain only of a stock image, which has no kubelet, with no proxy and no mirror.
func checkEgress(input Input, node network.Node, subnetName string) joinery.Report {
	settings := input.Node.Bootstrap
	if settings.Proxy.Enabled() || settings.Mirrors.Kubernetes != "" {
		return nil
	}
	decision := input.Network.CheckInternet(node)
	if decision.Verdict == joinery.Allowed {
		return nil
	}
	var report joinery.Report
	add := report.AddWarning
	if decision.Verdict == joinery.Denied && input.Node.Image.Stock && settings.Mode != bootstrap.ModeTemplate {
		add = report.AddError
	}
	add("nodeclass.no-egress", "subnet "+subnetName, "nodes may have no way to fetch the kubelet and images: "+decision.DecidedBy,
		decision.Fix+"; or set Bootstrap.Proxy or Bootstrap.Mirrors")
	return report
}
