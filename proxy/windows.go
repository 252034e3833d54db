package proxy

import (
	"fmt"
	"strings"

	"github.com/joinery/joinery"
)

// WindowsScript renders PowerShell that sets the variables, which Go programs such as the
// kubelet read, for the machine and the running script; and then WinHTTP's proxy, which Windows itself reads.
func (s Settings) WindowsScript() (string, joinery.Report) {
	if !s.inUse() {
		return "", s.whyNothing()
	}
	report := s.requirePlainHTTP("WinHTTP")
	if report.HasErrors() {
		return "", report
	}
	warnInexpressible(&report, s.NoProxy, "WinHTTP's list has no form for ports, 0.0.0.0/0 or large IPv6 ranges",
		"list the hosts, without a port", func(e entry) bool { return !hasWildcardForm(e) })
	warnOfPatterns(&report, s.NoProxy)
	if s.HasCredentials() {
		report.AddWarning("proxy.credentials-unused", "credentials", "WinHTTP stores no credentials, so only the variables have them",
			"let the machine's account through the proxy if Windows itself must use it")
	}
	var script strings.Builder
	for _, v := range s.variables() {
		// Names have no case on Windows. No value holds a quote, as credentials are percent-encoded.
		if v.Name == strings.ToUpper(v.Name) {
			fmt.Fprintf(&script, "$env:%s = '%s'\n", v.Name, v.Value)
			fmt.Fprintf(&script, "[Environment]::SetEnvironmentVariable('%[1]s', $env:%[1]s, 'Machine')\n", v.Name)
		}
	}
	var servers []string
	for _, scheme := range s.schemes() {
		if !scheme.proxy.IsZero() {
			servers = append(servers, scheme.name+"="+scheme.proxy.hostPort())
		}
	}
	// --% hands the quotes on to netsh, which PowerShell would otherwise remove.
	fmt.Fprintf(&script, "netsh --%% winhttp set proxy proxy-server=\"%s\" bypass-list=\"%s\"\n",
		strings.Join(servers, ";"), strings.Join(s.NoProxy.wildcards(hasWildcardForm), ";"))
	script.WriteString("if ($LASTEXITCODE -ne 0) { throw 'netsh could not set the WinHTTP proxy' }\n")
	return script.String(), report
}
