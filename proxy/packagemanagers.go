package proxy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/joinery/joinery"
)

// AptConf renders a file for /etc/apt/apt.conf.d/. The file can exempt only exact hosts;
// apt takes domains from no_proxy, so install [Settings.EnvironmentFile] too.
func (s Settings) AptConf() (string, joinery.Report) {
	if !s.inUse() {
		return "", s.whyNothing()
	}
	var report joinery.Report
	warnInexpressible(&report, s.NoProxy, "apt's configuration exempts exact hosts only, and not what is under a domain",
		"run apt with the rendered environment too, or list the mirrors by name", func(e entry) bool { return e.isName() && !hasPort(e) && !e.isLoopback() })
	warnInexpressible(&report, s.NoProxy, "apt's configuration has no form for large ranges, IPv6, ports or patterns",
		"list the mirrors by name", func(e entry) bool { return !e.isLoopback() && !aptCanExpress(e) })
	var file strings.Builder
	for _, scheme := range s.schemes() {
		// Without a line of its own, https would inherit the proxy for http.
		fmt.Fprintf(&file, "Acquire::%s::Proxy \"%s\";\n", scheme.name, cmp.Or(aptURL(scheme.proxy), "DIRECT"))
		for _, host := range s.NoProxy.aptHosts() {
			fmt.Fprintf(&file, "Acquire::%s::Proxy::%s \"DIRECT\";\n", scheme.name, host)
		}
	}
	return file.String(), report
}

// aptURL uses the only spelling of SOCKS that apt knows.
func aptURL(u URL) string {
	if u.scheme == "socks5" {
		u.scheme = "socks5h"
	}
	return u.Reveal()
}

func aptCanExpress(e entry) bool {
	return !hasPort(e) && !isPattern(e) && !isLargeRange(e) && !e.prefix.Addr().Is6()
}

func (l List) aptHosts() []string {
	var hosts []string
	for _, e := range l.portable().entries {
		if aptCanExpress(e) && (e.kind == kindDomain || e.kind == kindAddress) {
			hosts = append(hosts, e.String())
		}
	}
	return hosts
}

// DNFConf renders the [main] section's proxy option for /etc/dnf/dnf.conf. The file has no
// list; dnf takes one from no_proxy as curl does, so install [Settings.EnvironmentFile] too.
func (s Settings) DNFConf() (string, joinery.Report) {
	if !s.inUse() {
		return "", s.whyNothing()
	}
	var report joinery.Report
	warnInexpressible(&report, s.NoProxy, "dnf's configuration has no list of exemptions",
		"run dnf with the rendered environment too, or set proxy=_none_ on each internal repository", func(e entry) bool { return !e.isLoopback() })
	proxy := cmp.Or(s.HTTPS, s.HTTP)
	if s.HTTP != s.HTTPS {
		report.AddWarning("proxy.one-proxy-only", "httpProxy", fmt.Sprintf("dnf has one proxy for both schemes, and will use %s", proxy),
			"use the rendered environment alone to keep them apart")
	}
	// proxy_password would be trimmed and unquoted by dnf's reader; percent-encoding in the URL is not.
	return "[main]\nproxy=" + proxy.Reveal() + "\n", report
}

type schemeProxy struct {
	name  string
	proxy URL
}

func (s Settings) schemes() []schemeProxy { return []schemeProxy{{"http", s.HTTP}, {"https", s.HTTPS}} }
