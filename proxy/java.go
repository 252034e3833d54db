package proxy

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/joinery/joinery"
)

var plainJavaArgument = regexp.MustCompile(`^[\w.:*|\[\]-]*$`)

// JavaOptions renders system properties, one to a line, as an argument file for `java @FILE`.
func (s Settings) JavaOptions() (string, joinery.Report) {
	if !s.inUse() {
		return "", s.whyNothing()
	}
	report := s.requirePlainHTTP("Java's properties")
	if report.HasErrors() {
		return "", report
	}
	warnInexpressible(&report, s.NoProxy, "Java has no form for ports, <local>, 0.0.0.0/0 or large IPv6 ranges",
		"list the hosts, without a port", func(e entry) bool { return !javaCanExpress(e) })
	if s.HasCredentials() {
		report.AddWarning("proxy.credentials-unused", "credentials", "the JDK itself does not read the proxyUser and proxyPassword properties",
			"see that the program does, or installs a java.net.Authenticator")
	}
	var file strings.Builder
	set := func(name, value string) {
		if !plainJavaArgument.MatchString(value) {
			value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
		}
		fmt.Fprintf(&file, "-D%s=%s\n", name, value)
	}
	for _, scheme := range s.schemes() {
		if scheme.proxy.IsZero() {
			continue
		}
		set(scheme.name+".proxyHost", scheme.proxy.host)
		set(scheme.name+".proxyPort", strconv.Itoa(int(scheme.proxy.port)))
		if scheme.proxy.HasCredentials() {
			user, password := scheme.proxy.credentials()
			set(scheme.name+".proxyUser", user)
			set(scheme.name+".proxyPassword", password)
		}
	}
	set("http.nonProxyHosts", strings.Join(s.NoProxy.wildcards(javaCanExpress), "|"))
	return file.String(), report
}

func javaCanExpress(e entry) bool { return hasWildcardForm(e) && e.kind != kindDotless }
