package bootstrap

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/shell"
)

const joinPartName = "joinery-join"

var (
	//go:embed files/join.sh
	joinScript string
	//go:embed files/prepare.sh
	prepareScript string
	//go:embed files/start.sh
	startScript string
	//go:embed files/joinery-join.service
	joinUnit string
	//go:embed files/kubelet.service
	kubeletUnit string
)

// mergedParts puts the join after the user's parts. The join is started by a script of its
// own, because runcmd is one script, which a failing line of the user's can end.
func mergedParts(c Config, labels []string, theirs []part) ([]part, joinery.Report) {
	runtime := runtimeOf(c)
	flags, report := kubeletFlags(c, labels)
	kubelet, kubeletErr := kubeletFiles(c, flags)
	runtimeFiles, runtimeErr := runtime.files(c)
	proxied, findings := proxyFiles(c, runtime.unit)
	report = append(report, findings...)

	config := cloudConfig{WriteFiles: slices.Concat(kubelet, runtimeFiles, proxied, []file{
		{Path: "/etc/joinery/join.env", Content: joinEnvironment(c, runtime)},
		compressed(file{Path: "/etc/joinery/join.sh", Content: compact(joinScript), Permissions: "0755"}),
		compressed(file{Path: "/etc/joinery/runtime.sh", Content: compact(runtime.script)}),
		{Path: "/etc/systemd/system/joinery-join.service", Content: compact(joinUnit)},
	})}
	if script := cleanText(c.PostJoinScript); script != "" {
		if !strings.HasPrefix(script, "#!") {
			script = "#!/bin/bash\n" + script
		}
		config.WriteFiles = append(config.WriteFiles, file{Path: "/etc/joinery/post-join", Content: script, Permissions: "0700"})
	}
	if c.ExtraCAs != "" {
		config.CACerts = &caCerts{Trusted: certificatesOf(c.ExtraCAs)}
	}
	report = append(report, checkMerge(theirs, config)...)
	if len(proxied) > 0 {
		config.RunCmd = []string{exportProxy}
		for i, p := range theirs {
			theirs[i] = withProxy(p)
		}
	}

	join, joinErr := cloudConfigPart(joinPartName, config)
	identity, identityErr := identityParts(c.ProviderIDPrefix)
	if err := errors.Join(kubeletErr, runtimeErr, joinErr, identityErr); err != nil {
		report.AddError("bootstrap.invalid", "", err.Error(), "")
	}
	return slices.Concat(theirs, []part{join}, identity, []part{
		{name: firstScript, contentType: typeScript, body: compact(prepareScript)},
		{name: lastScript, contentType: typeScript, body: compact(startScript)},
	}), report
}

// identityParts holds the only template, so that no other text is ever evaluated.
func identityParts(providerIDPrefix string) ([]part, error) {
	if providerIDPrefix == "" {
		return nil, nil
	}
	identity, err := cloudConfigPart("joinery-identity", cloudConfig{WriteFiles: []file{{
		Path: "/etc/joinery/instance.env", Content: "PROVIDER_ID=" + providerIDPrefix + instanceIDExpression + "\n",
	}}})
	identity.contentType, identity.body = typeJinja, "## template: jinja\n"+identity.body
	return []part{identity}, err
}

// joinEnvironment is the values that join.sh works from.
func joinEnvironment(c Config, runtime nodeRuntime) string {
	endpoint := baseURL(c.Cluster.APIServerEndpoints[0])
	var hostToResolve, ipv6 string
	if u, err := url.Parse(endpoint); err == nil {
		if _, err := netip.ParseAddr(u.Hostname()); err != nil {
			hostToResolve = u.Hostname()
		}
	}
	if slices.ContainsFunc(c.Cluster.PodCIDRs, func(p netip.Prefix) bool { return p.Addr().Is6() }) {
		ipv6 = "yes"
	}
	server := version.MustParseSemantic(c.Cluster.Version) // Config.check has parsed it.
	var out strings.Builder
	for _, v := range append([][2]string{
		{"API_SERVER", endpoint},
		{"API_HOST", hostToResolve},
		{"IPV6", ipv6},
		{"KUBELET_RELEASE", cmp.Or(baseURL(c.Mirrors.Kubernetes), "https://dl.k8s.io") + "/release/" + release(c.kubeletVersion())},
		{"OLDEST_MINOR", strconv.FormatUint(uint64(oldestMinor(server)), 10)},
		{"NEWEST_MINOR", strconv.FormatUint(uint64(server.Minor()), 10)},
		{"RUNTIME", runtime.unit},
		{"APT_REPO", runtime.aptRepo},
		{"RPM_REPO", runtime.rpmRepo},
		{"RPM_KEY", runtime.rpmKey},
	}, runtime.variables...) {
		fmt.Fprintf(&out, "%s=%s\n", v[0], shell.Quote(v[1]))
	}
	return out.String()
}

// compact drops the comments, indentation and blank lines of our own files, to leave room for the user's.
func compact(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimLeft(line, " "); line != "\n" && !strings.HasPrefix(line, "# ") {
			out.WriteString(line)
		}
	}
	return out.String()
}
