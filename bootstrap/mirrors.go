package bootstrap

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// Mirrors are where a node gets what its image lacks. Their URLs take no credentials or query.
type Mirrors struct {
	// Kubernetes replaces https://dl.k8s.io, and has its layout.
	Kubernetes string
	// Packages is a signed repository with the runtime: a flat apt repository with Release.key,
	// or an RPM repository with repodata/repomd.xml.key. The image's own repositories stay in use.
	Packages string
	// Registries maps a registry, such as "docker.io", to the URLs that are tried before it.
	// A mirror under a path is written with its API prefix: https://harbor.example.com/v2/hub.
	Registries map[string][]string
}

var (
	// mirrorSyntax is narrow enough to be one word in sources.list, a .repo file and TOML. $ is for dnf's variables.
	mirrorSyntax   = regexp.MustCompile(`^https?://[\w.:\[\]-]+(/[\w.:/~%+$-]*)?$`)
	registrySyntax = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d+)?$`)
)

func (m Mirrors) check() joinery.Report {
	var report joinery.Report
	checkURL := func(path, text string) {
		if _, err := url.Parse(text); err != nil || !mirrorSyntax.MatchString(text) {
			// The text is not repeated, as it may hold a password.
			report.AddError("bootstrap.invalid", path, "is not an http or https URL without credentials or a query", "write it as https://host/path")
		} else if strings.HasPrefix(text, "http:") {
			report.AddWarning("bootstrap.mirror-insecure", path, "checksums and keys come from the mirror too, so over http they prove nothing", "use https, with extra CAs if need be")
		}
	}
	if m.Kubernetes != "" {
		checkURL("mirrors.kubernetes", m.Kubernetes)
	}
	if m.Packages != "" {
		checkURL("mirrors.packages", m.Packages)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Registries)) {
		if !registrySyntax.MatchString(name) {
			report.AddError("bootstrap.invalid", "mirrors.registries", fmt.Sprintf("%q is not a registry's host name", name), "write it as docker.io or host:5000")
		}
		for i, mirror := range m.Registries[name] {
			path := fmt.Sprintf("mirrors.registries.%s[%d]", name, i)
			checkURL(path, mirror)
			if slices.ContainsFunc(m.Registries[name][:i], func(earlier string) bool { return baseURL(earlier) == baseURL(mirror) }) {
				report.AddError("bootstrap.invalid", path, "is listed twice", "remove one")
			}
		}
	}
	return report
}

func baseURL(text string) string { return strings.TrimRight(text, "/") }
