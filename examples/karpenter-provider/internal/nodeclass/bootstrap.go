package nodeclass

import (
	"context"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/ibmcloud"
)

// prepareBootstrap discovers the cluster and renders a trial node, so that bad user data fails here and not at launch.
func (r *resolution) prepareBootstrap(ctx context.Context) (joinery.Report, error) {
	cluster, report, err := discovery.Discover(ctx, r.Kube, discovery.Options{APIServerEndpoint: r.Spec.APIServerEndpoint})
	if err != nil {
		return nil, err
	}
	r.class.Status.APIServerEndpoint = ""
	if report.HasErrors() {
		return report, nil
	}
	r.Cluster, r.class.Status.APIServerEndpoint = cluster, cluster.APIServerEndpoints[0]
	r.ProviderIDPrefix = ibmcloud.ProviderIDPrefix(cluster.NodeProviderID, r.VPC.Account, string(r.Owner), r.Spec.Region)

	trial := r.Bootstrap()
	trial.NodeName = r.Owner.InstanceName(strings.Repeat("a", 63), "")
	if trial.Token, err = bootstrap.ParseToken("000000.0000000000000000"); err != nil {
		return nil, err
	}
	_, findings := bootstrap.Render(trial)
	for _, finding := range findings {
		if strings.HasPrefix(finding.Path, "userData") {
			finding.Path = "spec." + finding.Path
		}
		report = append(report, finding)
	}
	return report, nil
}
