package proxy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// Lint says what the list lacks for a cluster. It is an error if Go programs, such as the
// kubelet, would reach the API server through the proxy; any other gap is a warning.
// What [Settings.Complete] returns has no gaps.
func (s Settings) Lint(facts Facts) joinery.Report {
	if !s.inUse() {
		return nil
	}
	needs, report := facts.needs()
	var purposes []string
	missing := map[string][]string{}
	for _, n := range needs {
		switch {
		case n.apiPort != 0:
			report = append(report, s.lintAPIServer(n)...)
		case !s.NoProxy.covers(n.entry):
			purposes = append(purposes, n.what)
			missing[n.what] = append(missing[n.what], n.entry.String())
		}
	}
	for _, what := range distinct(purposes) {
		report.AddWarning("proxy.entry-missing", "noProxy", "the list does not cover "+what, "add "+strings.Join(missing[what], ","))
	}
	return report
}

func (s Settings) lintAPIServer(server need) (report joinery.Report) {
	endpoint := server.entry
	endpoint.port = server.apiPort
	portable := func(e entry) bool { return e.kind != kindRange && e.covers(server.entry) }
	switch {
	case s.HTTPS.IsZero() || endpoint.isLoopback():
	case !s.NoProxy.covers(endpoint):
		report.AddError("proxy.api-server-proxied", "noProxy",
			fmt.Sprintf("%s at %s would be reached through the proxy", server.what, endpoint), "add "+server.entry.String())
	case !slices.ContainsFunc(s.NoProxy.entries, portable):
		report.AddWarning("proxy.api-server-partly-proxied", "noProxy",
			fmt.Sprintf("%s at %s is exempt only by a range or an entry with a port, which wget and some versions of curl ignore", server.what, endpoint),
			"add "+server.entry.String())
	}
	return report
}
