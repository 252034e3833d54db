package bootstrap

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/joinery/joinery"
)

const defaultMaxBytes = 64_000

var (
	//go:embed files/join.sh
	joinScript string
	//go:embed files/joinery-join.service
	joinUnit string
	//go:embed files/kubelet.service
	kubeletUnit string
)

// Render returns the node's user data, or "" if the report has an error.
// Equal configs give equal bytes. The result holds the join token, so keep it out of logs.
func Render(c Config) (string, joinery.Report) {
	report := c.check()
	parts, findings := userParts(c.UserData)
	if report = append(report, findings...); report.HasErrors() {
		return "", report
	}
	labels, findings := kubeletLabels(c.Labels)
	report = append(report, findings...)

	ours, err := joinParts(c, labels)
	if err != nil {
		report.AddError("bootstrap.invalid", "", err.Error(), "")
		return "", report
	}
	parts = append(parts, ours...)
	userData := archive(parts)
	if limit := cmp.Or(c.MaxBytes, defaultMaxBytes); len(userData) > limit {
		var sizes []string
		for _, p := range parts {
			sizes = append(sizes, fmt.Sprintf("%s %d", p.name, len(p.body)))
		}
		report.AddError("bootstrap.too-large", "userData",
			fmt.Sprintf("the user data is %d bytes and the limit is %d (%s)", len(userData), limit, strings.Join(sizes, ", ")),
			"move large files into the image, or download them")
		return "", report
	}
	return userData, report
}

func joinParts(c Config, labels []string) ([]part, error) {
	kubelet, err := kubeletFiles(c, labels)
	if err != nil {
		return nil, err
	}
	containerd, err := containerdFile(c.Cluster.Runtime)
	if err != nil {
		return nil, err
	}
	v := version.MustParseSemantic(c.Cluster.Version) // Config.check has parsed it.
	join, err := cloudConfigPart("joinery-join", cloudConfig{
		WriteFiles: append(kubelet, containerd,
			file{Path: "/etc/joinery/join.env", Content: fmt.Sprintf("KUBELET_VERSION=v%d.%d.%d\n", v.Major(), v.Minor(), v.Patch())},
			file{Path: "/etc/joinery/join.sh", Content: joinScript, Permissions: "0755"},
			file{Path: "/etc/systemd/system/joinery-join.service", Content: joinUnit},
			file{Path: "/etc/systemd/system/kubelet.service", Content: kubeletUnit},
		),
		RunCmd: [][]string{{"systemctl", "daemon-reload"}, {"systemctl", "enable", "--now", "--no-block", "joinery-join.service"}},
	})
	if err != nil || c.ProviderIDPrefix == "" {
		return []part{join}, err
	}
	// Only this small part is a template, so that no other text is ever evaluated.
	identity, err := cloudConfigPart("joinery-identity", cloudConfig{WriteFiles: []file{{
		Path: "/etc/joinery/instance.env", Content: "PROVIDER_ID=" + c.ProviderIDPrefix + "{{ v1.instance_id }}\n",
	}}})
	identity.contentType, identity.body = "text/jinja2", "## template: jinja\n"+identity.body
	return []part{join, identity}, err
}
