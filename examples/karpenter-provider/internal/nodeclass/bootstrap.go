package nodeclass

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/proxy"
)

// prepareBootstrap discovers the cluster and renders a trial node, so that bad user data fails here and not at launch.
func (r *resolution) prepareBootstrap(ctx context.Context) (joinery.Report, error) {
	report := r.readBootstrap()
	cluster, findings, err := discovery.Discover(ctx, r.Kube, r.discoveryOptions())
	if err != nil {
		return nil, err
	}
	r.class.Status.APIServerEndpoint = ""
	if report = append(report, waive(r.class, findings)...); report.HasErrors() {
		return report, nil
	}
	if r.Spec.APIServerEndpoint != "" && len(cluster.APIServerEndpoints) == 0 {
		cluster.APIServerEndpoints = []string{r.Spec.APIServerEndpoint} // What was wrong with it is waived.
	}
	r.Bootstrap.Cluster = cluster
	r.Bootstrap.ProviderIDPrefix = ibmcloud.ProviderIDPrefix(cluster.NodeProviderID, r.VPC.Account, string(r.Owner), r.Spec.Region)

	for _, check := range []func(context.Context) (joinery.Report, error){r.completeProxy, r.checkJoinRights, r.findCNIAgent} {
		findings, err := check(ctx)
		if err != nil {
			return nil, err
		}
		report = append(report, findings...)
	}
	if report = append(report, r.renderTrial()...); !report.HasErrors() {
		r.class.Status.APIServerEndpoint = cluster.APIServerEndpoints[0]
	}
	return report, nil
}

func (r *Resolved) discoveryOptions() discovery.Options {
	options := discovery.Options{APIServerEndpoint: r.Spec.APIServerEndpoint, DNSIPs: r.Bootstrap.Kubelet.ClusterDNS}
	if r.Spec.Kubelet != nil {
		options.Domain = r.Spec.Kubelet.ClusterDomain
	}
	return options
}

// readBootstrap fills what the spec alone decides.
func (r *Resolved) readBootstrap() (report joinery.Report) {
	config := &r.Bootstrap
	_, config.Kubelet, report = readKubelet(r.Spec.Kubelet)
	config.UserData, config.PostJoinScript, config.ExtraCAs = r.Spec.UserData, r.Spec.UserDataAppend, r.Spec.ExtraCAs
	if r.Spec.Mode() == v1alpha1.BootstrapUserData {
		config.Mode = bootstrap.ModeTemplate
	}
	if m := r.Spec.Mirrors; m != nil {
		config.Mirrors = bootstrap.Mirrors{Kubernetes: m.Kubernetes, Packages: m.Packages, Registries: m.Registries}
	}
	if p := r.Spec.Proxy; p != nil {
		var findings joinery.Report
		config.Proxy, findings = proxy.Parse(proxy.Input{HTTPProxy: p.HTTPProxy, HTTPSProxy: p.HTTPSProxy, NoProxy: strings.Join(p.NoProxy, ",")})
		for _, finding := range findings {
			finding.Path = "spec.proxy." + finding.Path
			report = append(report, finding)
		}
	}
	return report
}

func (r *resolution) completeProxy(ctx context.Context) (report joinery.Report, _ error) {
	settings := &r.Bootstrap.Proxy
	if !settings.Enabled() {
		return nil, nil
	}
	if name := r.Spec.Proxy.CredentialsSecret; name != "" {
		const field = "spec.proxy.credentialsSecret"
		secret, err := r.Kube.CoreV1().Secrets(r.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if len(secret.Data["username"]) == 0 { // A refused read gives an empty Secret.
			report.AddError("nodeclass.not-found", field, "the Secret "+r.Namespace+"/"+name+" is missing, may not be read, or has no username",
				"create it with the keys username and password; the chart lets the provider read karpenter-proxy-credentials")
			return report, nil
		}
		*settings, report = settings.WithCredentials(string(secret.Data["username"]), string(secret.Data["password"]))
		report = at(field, report)
	}
	facts := proxy.Facts{Cluster: r.Bootstrap.Cluster, Presets: []proxy.Preset{proxy.PresetIBMCloud}}
	for _, subnet := range r.allSubnets {
		facts.NodeSubnets = append(facts.NodeSubnets, subnet.CIDR)
	}
	slices.SortFunc(facts.NodeSubnets, netip.Prefix.Compare)
	for _, gap := range joinery.FindingsOf(settings.Lint(facts).Err()) {
		report.AddWarning(gap.Code, "spec.proxy.noProxy", gap.Message, "none is needed, as nodes get the completed list")
	}
	var findings joinery.Report
	*settings, findings = settings.Complete(facts)
	return append(report, at("spec.proxy", findings)...), nil
}

func (r *Resolved) renderTrial() (report joinery.Report) {
	trial := r.Bootstrap
	trial.NodeName = ibmcloud.Owner("").InstanceName(strings.Repeat("a", 63), "")
	trial.Token, _ = bootstrap.ParseToken("000000.0000000000000000") // It is well formed.
	trial.MaxBytes = 62_000                                          // A real node's labels and taints need the rest.
	_, findings := bootstrap.Render(trial)
	for _, finding := range findings {
		if finding.Path != "" && !strings.HasPrefix(finding.Path, "cluster") {
			finding.Path = "spec." + strings.Replace(finding.Path, "postJoinScript", "userDataAppend", 1)
		}
		// What is said of the proxy list is about the completed one, which the user did not write.
		if finding.Severity == joinery.SeverityError || finding.Severity == joinery.SeverityWarning && !strings.HasPrefix(finding.Code, "proxy.") {
			report = append(report, finding)
		}
	}
	return report
}
