package discovery

import (
	"net/netip"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/joinery/joinery"
)

const sourceOverride = "override"

// resolver works out a Cluster from objects, one concern to a file.
type resolver struct {
	*objects
	options Options
	kubeadm kubeadmSettings
	kubelet kubeletSettings
	cluster joinery.Cluster
	report  joinery.Report
}

type kubeadmSettings struct {
	KubernetesVersion    string `json:"kubernetesVersion"`
	ControlPlaneEndpoint string `json:"controlPlaneEndpoint"`
	Networking           struct {
		DNSDomain     string `json:"dnsDomain"`
		PodSubnet     string `json:"podSubnet"`
		ServiceSubnet string `json:"serviceSubnet"`
	} `json:"networking"`
}

type kubeletSettings struct {
	CgroupDriver  string       `json:"cgroupDriver"`
	ClusterDNS    []netip.Addr `json:"clusterDNS"`
	ClusterDomain string       `json:"clusterDomain"`
}

func resolve(found *objects, options Options) (joinery.Cluster, joinery.Report) {
	r := &resolver{objects: found, options: options, cluster: joinery.Cluster{
		// Empty and not nil, so that JSON has arrays.
		APIServerEndpoints: []string{}, DNSIPs: []netip.Addr{}, PodCIDRs: []netip.Prefix{}, ServiceCIDRs: []netip.Prefix{},
		Sources: map[string]string{},
	}}
	r.kubeadm = embedded[kubeadmSettings](r, kubeadmConfig, "ClusterConfiguration")
	r.kubelet = embedded[kubeletSettings](r, kubeletConfig, "kubelet")

	r.identity()
	r.apiServer()
	r.dns()
	r.ranges()
	r.nodeSoftware()
	return r.cluster, r.report
}

// embedded parses the YAML inside a ConfigMap. A missing one gives the zero value.
func embedded[T any](r *resolver, configMap, key string) T {
	var value, zero T
	if err := yaml.Unmarshal([]byte(r.configMaps[configMap][key]), &value); err != nil {
		r.report.AddWarning("discovery.malformed", configMapSource(configMap), "key "+key+" cannot be read: "+err.Error(), "correct it")
		return zero
	}
	return value
}

func configMapSource(key string) string { return "ConfigMap " + key }

// offer sets a field that has no value yet, so sources are offered from the most trusted down.
func (r *resolver) offer(field *string, name, value, source string) {
	if *field == "" && value != "" {
		*field, r.cluster.Sources[name] = value, source
	}
}

// fixFor names the permissions that were missing for the resources, or else gives the other way out.
func (r *resolver) fixFor(otherwise string, resources ...string) string {
	var missing []string
	for _, resource := range resources {
		missing = append(missing, r.forbidden[resource]...)
	}
	if len(missing) == 0 {
		return otherwise
	}
	return "grant " + strings.Join(missing, " and ") + ", or " + otherwise
}

func (r *resolver) identity() {
	c := &r.cluster
	r.offer(&c.UID, "uid", string(r.systemUID), "Namespace kube-system")
	r.offer(&c.Version, "version", r.serverVersion, "API server /version")
	r.offer(&c.Version, "version", r.kubeadm.KubernetesVersion, configMapSource(kubeadmConfig))
	if c.Version == "" {
		r.report.AddError("discovery.version-unknown", "version", "the cluster's version was not found", "add the output of `kubectl version -o json`")
	}
}
