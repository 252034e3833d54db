package bootstrap

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery"
)

// Config is everything that one node's user data depends on.
type Config struct {
	Cluster  joinery.Cluster
	NodeName string
	Token    Token
	// ProviderIDPrefix is followed by the instance's ID, which the node reads from
	// cloud-init, to make the Node's provider ID. Empty means no provider ID.
	ProviderIDPrefix string
	// Labels that a kubelet may not set for itself are left out, with a warning.
	Labels map[string]string
	Taints []corev1.Taint
	// Resources left at zero keep the kubelet's defaults.
	Resources joinery.KubeletResources
	// UserData is the user's own script or #cloud-config. It runs before the join.
	UserData string
	// MaxBytes is the cloud's limit on user data. The default, 64,000, is safe on IBM Cloud VPC.
	MaxBytes int
}

var providerIDPrefixSyntax = regexp.MustCompile(`^[A-Za-z0-9:/._-]*$`)

// check is what lets every later step treat names, labels and versions as plain words.
func (c Config) check() joinery.Report {
	var report joinery.Report
	invalid := func(path, value string, causes []string) {
		if len(causes) > 0 {
			report.AddError("bootstrap.invalid", path, fmt.Sprintf("%q: %s", value, strings.Join(causes, "; ")), "correct it")
		}
	}
	invalid("nodeName", c.NodeName, validation.IsDNS1123Subdomain(c.NodeName))
	if c.Token.ID() == "" {
		report.AddError("bootstrap.invalid", "token", "there is no join token", "issue one for this node")
	}
	if !providerIDPrefixSyntax.MatchString(c.ProviderIDPrefix) {
		invalid("providerIDPrefix", c.ProviderIDPrefix, []string{"may hold only letters, digits and :/._-"})
	}
	for _, key := range slices.Sorted(maps.Keys(c.Labels)) {
		invalid("labels", key, validation.IsQualifiedName(key))
		invalid("labels."+key, c.Labels[key], validation.IsValidLabelValue(c.Labels[key]))
	}
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, taint := range c.Taints {
		path := fmt.Sprintf("taints[%d]", i)
		invalid(path, taint.Key, validation.IsQualifiedName(taint.Key))
		invalid(path, taint.Value, validation.IsValidLabelValue(taint.Value))
		if !slices.Contains(effects, taint.Effect) {
			invalid(path, string(taint.Effect), []string{fmt.Sprint("the effect must be one of ", effects)})
		}
	}
	return append(report, checkCluster(c.Cluster)...)
}

func checkCluster(cluster joinery.Cluster) joinery.Report {
	var report joinery.Report
	need := func(ok bool, field, what string) {
		if !ok {
			report.AddError("bootstrap.cluster-incomplete", "cluster."+field, "a node needs "+what, "resolve discovery's findings, or set the field")
		}
	}
	_, err := version.ParseSemantic(cluster.Version)
	need(err == nil, "version", "a version such as v1.34.3")
	_, err = cert.ParseCertsPEM([]byte(cluster.CABundle))
	need(err == nil, "caBundle", "at least one CA certificate")
	need(len(cluster.APIServerEndpoints) > 0 && isHTTPS(cluster.APIServerEndpoints[0]), "apiServerEndpoints", "an https URL")
	need(len(cluster.DNSIPs) > 0, "dnsIPs", "the address of cluster DNS")
	need(cluster.Domain != "", "domain", "the cluster's DNS domain")
	if name := cluster.Runtime.Name; name != "" && name != "containerd" {
		report.AddWarning("bootstrap.runtime-differs", "cluster.runtime", "the cluster's nodes run "+name+", and this node will run containerd", "")
	}
	return report
}

func isHTTPS(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return err == nil && u.Scheme == "https" && u.Hostname() != ""
}
