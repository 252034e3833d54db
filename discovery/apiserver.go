package discovery

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"k8s.io/client-go/util/cert"
)

func (r *resolver) apiServer() {
	var published clientcmdv1.Cluster
	if clusters := embedded[clientcmdv1.Config](r, clusterInfo, "kubeconfig").Clusters; len(clusters) > 0 {
		published = clusters[0].Cluster
	}
	r.endpoints(published.Server)

	c := &r.cluster
	r.offer(&c.CABundle, "caBundle", r.configMaps[rootCA]["ca.crt"], configMapSource(rootCA))
	r.offer(&c.CABundle, "caBundle", string(published.CertificateAuthorityData), configMapSource(clusterInfo))
	if _, err := cert.ParseCertsPEM([]byte(c.CABundle)); err != nil {
		r.report.AddError("discovery.ca-unknown", "caBundle", "no CA certificate was found in "+rootCA+" or "+clusterInfo,
			r.fixFor("provide one of these ConfigMaps", "configmaps"))
	}
}

func (r *resolver) endpoints(published string) {
	c := &r.cluster
	add := func(endpoint, source string) {
		if endpoint == "" || slices.Contains(c.APIServerEndpoints, endpoint) {
			return
		}
		if cause := unusable(endpoint); cause != "" {
			// With another endpoint to use this is harmless; with none, the error below follows.
			r.report.AddWarning("discovery.endpoint-unusable", "apiServerEndpoints", fmt.Sprintf("%s, from %s, %s", endpoint, source, cause), "")
			return
		}
		if len(c.APIServerEndpoints) == 0 {
			c.Sources["apiServerEndpoints"] = source
		}
		c.APIServerEndpoints = append(c.APIServerEndpoints, endpoint)
	}

	if override := r.options.APIServerEndpoint; override != "" {
		if cause := unusable(override); cause != "" {
			r.report.AddError("discovery.endpoint-unusable", "apiServerEndpoints", override+" "+cause,
				"give the API server's address inside the VPC, or leave it out to have it discovered")
			return
		}
		add(override, sourceOverride)
		return
	}
	if shared := r.kubeadm.ControlPlaneEndpoint; shared != "" {
		if _, _, err := net.SplitHostPort(shared); err != nil {
			shared = net.JoinHostPort(strings.Trim(shared, "[]"), r.bindPort())
		}
		add("https://"+shared, configMapSource(kubeadmConfig))
	}
	for _, slice := range r.endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready != nil && !*ready {
				continue
			}
			for _, address := range endpoint.Addresses {
				add("https://"+net.JoinHostPort(address, r.bindPort()), "EndpointSlice default/"+slice.Name)
			}
		}
	}
	add(published, configMapSource(clusterInfo))

	if len(c.APIServerEndpoints) == 0 {
		r.report.AddError("discovery.endpoint-unknown", "apiServerEndpoints", "no API server address that a node could use was found",
			r.fixFor("set the API server endpoint yourself", "endpointslices", "configmaps"))
	}
}

// bindPort is the port that the API servers listen on, or else kubeadm's default.
func (r *resolver) bindPort() string {
	for _, slice := range r.endpointSlices {
		for _, port := range slice.Ports {
			if port.Port != nil {
				return strconv.Itoa(int(*port.Port))
			}
		}
	}
	return "6443"
}

// unusable says why a new node could not use the endpoint, if that is plain from its text.
func unusable(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "https" {
		return "is not an https URL"
	}
	address, err := netip.ParseAddr(u.Hostname())
	switch {
	case u.Hostname() == "localhost" || address.IsLoopback() || address.IsUnspecified():
		return "would be the node itself"
	case err != nil && len(validation.IsDNS1123Subdomain(strings.ToLower(u.Hostname()))) > 0:
		return "has no valid host"
	}
	return ""
}
