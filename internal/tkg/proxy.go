package tkg

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/proxy"
)

// Proxy returns the TKG_*_PROXY settings, or none if TKG_HTTP_PROXY_ENABLED is false.
func (v *Values) Proxy() proxy.Settings {
	enabled := v.OptionalBool("TKG_HTTP_PROXY_ENABLED")
	settings, findings := proxy.Parse(proxy.Input{
		HTTPProxy: v.Text("TKG_HTTP_PROXY"), HTTPSProxy: v.Text("TKG_HTTPS_PROXY"), NoProxy: strings.Join(v.List("TKG_NO_PROXY"), ","),
	})
	if enabled != nil && !*enabled {
		if settings.Enabled() {
			v.Warn("input.proxy-disabled", "TKG_HTTP_PROXY_ENABLED", "is false, so the proxy that is set is left out", "set it to true, or remove the proxy")
		}
		return proxy.Settings{}
	}
	if enabled != nil && !settings.Enabled() && !findings.HasErrors() {
		v.Error("input.bad-value", "TKG_HTTP_PROXY_ENABLED", "is true, and there is no proxy", "set TKG_HTTP_PROXY")
	}
	variables := map[string]string{"httpProxy": "TKG_HTTP_PROXY", "httpsProxy": "TKG_HTTPS_PROXY", "noProxy": "TKG_NO_PROXY"}
	for _, finding := range findings {
		v.Adopt(variables[finding.Path], finding)
	}
	return settings
}

// Adopt points another package's findings at the setting key.
func (f *Findings) Adopt(key string, report ...joinery.Finding) {
	for _, finding := range report {
		if f.Sources[key].Position != "" {
			finding.Message = "needs attention: " + finding.Message
		}
		finding.Path, finding.Message = f.locate(key, finding.Message)
		f.add(finding)
	}
}

// CompleteProxy adds what the cluster needs, and the given hosts, to the no-proxy list, whose setting is key.
func (f *Findings) CompleteProxy(key string, settings proxy.Settings, cluster joinery.Cluster, hosts ...string) proxy.Settings {
	facts := proxy.Facts{Cluster: cluster, Domains: slices.DeleteFunc(hosts, func(host string) bool { return host == "" })}
	// A configuration names the nodes' network but not its range, so any other range in the list is taken for it.
	for _, entry := range settings.NoProxy.Entries() {
		if prefix, err := netip.ParsePrefix(entry); err == nil && !slices.Contains(slices.Concat(cluster.PodCIDRs, cluster.ServiceCIDRs), prefix) {
			facts.NodeSubnets = append(facts.NodeSubnets, prefix)
		}
	}
	complete, findings := settings.Complete(facts)
	f.Adopt(key, findings...)
	if added := complete.NoProxy.Entries()[len(settings.NoProxy.Entries()):]; len(added) > 0 {
		f.Info("input.no-proxy-completed", key, "was not complete, and gains "+strings.Join(added, ","), "")
	}
	return complete
}

// APIServerEndpoints returns the URL of a control plane endpoint, if there is one. The port defaults to 6443.
func APIServerEndpoints(host string, port int32) []string {
	if host == "" {
		return nil
	}
	if port == 0 {
		port = 6443
	}
	return []string{"https://" + net.JoinHostPort(host, strconv.Itoa(int(port)))}
}
