package bootstrap

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/joinery/joinery"
)

// appendMerge keeps what earlier cloud-config parts set. By default a later part's lists would replace theirs.
const appendMerge = "list(append)+dict(no_replace,recurse_list)+str()"

// part is one member of the MIME archive.
type part struct {
	name, contentType, body string
}

type cloudConfig struct {
	MergeHow   string     `json:"merge_how"`
	WriteFiles []file     `json:"write_files,omitempty"`
	RunCmd     [][]string `json:"runcmd,omitempty"`
}

type file struct {
	Path        string `json:"path"`
	Permissions string `json:"permissions,omitempty"`
	Content     string `json:"content"`
}

func cloudConfigPart(name string, config cloudConfig) (part, error) {
	config.MergeHow = appendMerge
	body, err := yaml.Marshal(config)
	return part{name, "text/cloud-config", "#cloud-config\n" + string(body)}, err
}

// userParts types the user's own data. cloud-init runs scripts in order of name, and "00-" sorts before its runcmd.
func userParts(userData string) ([]part, joinery.Report) {
	text := strings.TrimLeft(strings.ReplaceAll(userData, "\r\n", "\n"), "\ufeff \t\n")
	var report joinery.Report
	switch {
	case text == "":
		return nil, nil
	case strings.HasPrefix(text, "#!"):
		return []part{{"00-user", "text/x-shellscript", text}}, nil
	case strings.HasPrefix(text, "#cloud-config"):
		return []part{{"00-user", "text/cloud-config", text}}, nil
	}
	report.AddError("bootstrap.user-data", "userData", "is neither a script nor cloud-config", "start it with #!/bin/bash or #cloud-config")
	return nil, report
}

// archive frames the parts. The boundary is their hash, so it is stable and no part can contain it.
func archive(parts []part) string {
	hash := sha256.New()
	for _, p := range parts {
		hash.Write([]byte(p.body))
	}
	boundary := fmt.Sprintf("joinery-%x", hash.Sum(nil)[:12])

	var out strings.Builder
	fmt.Fprintf(&out, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n", boundary)
	for _, p := range parts {
		fmt.Fprintf(&out, "\n--%s\nContent-Type: %s; charset=\"utf-8\"\nContent-Disposition: attachment; filename=%q\n\n%s", boundary, p.contentType, p.name, p.body)
	}
	fmt.Fprintf(&out, "\n--%s--\n", boundary)
	return out.String()
}
