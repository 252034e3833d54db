package bootstrap

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// prependMerge keeps what the user's cloud-config parts set: by default a later part's lists would replace theirs.
// Our items go first, because write_files stops at the first entry that fails.
const prependMerge = "list(prepend)+dict(no_replace,recurse_list)+str()"

const (
	typeScript      = "text/x-shellscript"
	typeCloudConfig = "text/cloud-config"
	typeJinja       = "text/jinja2"
)

// part is one member of the MIME archive.
type part struct {
	name, contentType, body string
	// headers are further header lines, each with its line end.
	headers string
}

type cloudConfig struct {
	MergeHow   string   `json:"merge_how"`
	WriteFiles []file   `json:"write_files,omitempty"`
	RunCmd     []string `json:"runcmd,omitempty"`
	CACerts    *caCerts `json:"ca_certs,omitempty"`
}

type caCerts struct {
	Trusted []string `json:"trusted"`
}

type file struct {
	Path        string `json:"path"`
	Permissions string `json:"permissions,omitempty"`
	Content     string `json:"content"`
	Encoding    string `json:"encoding,omitempty"`
	Append      bool   `json:"append,omitempty"`
}

func cloudConfigPart(name string, config cloudConfig) (part, error) {
	config.MergeHow = prependMerge
	config.WriteFiles = slices.Clone(config.WriteFiles)
	for i, f := range config.WriteFiles {
		if !isPlain(f.Content) {
			config.WriteFiles[i].Content, config.WriteFiles[i].Encoding = base64.StdEncoding.EncodeToString([]byte(f.Content)), "b64"
		}
	}
	body, err := yaml.Marshal(config)
	return part{name: name, contentType: typeCloudConfig, body: "#cloud-config\n" + string(body)}, err
}

// compressed is for our fixed scripts. Everything that differs between nodes stays readable.
func compressed(f file) file {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(f.Content)) // A buffer cannot fail.
	_ = writer.Close()
	f.Content, f.Encoding = base64.StdEncoding.EncodeToString(out.Bytes()), "gz+b64"
	return f
}

// isPlain reports whether text can go into the archive as it is. cloud-init garbles a part that is not ASCII.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' })
}

// encode returns the part's headers and body.
func (p part) encode() string {
	headers, body := p.headers, p.body
	if !isPlain(body) {
		headers += "Content-Transfer-Encoding: base64\n"
		var lines strings.Builder
		for chunk := range slices.Chunk([]byte(body), 57) {
			lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
		}
		body = lines.String()
	}
	return fmt.Sprintf("Content-Type: %s\nContent-Disposition: attachment; filename=%q\n%s\n%s", p.contentType, p.name, headers, body)
}

// archive frames the parts. The boundary is their hash, so it is stable and no part can contain it.
func archive(parts []part) string {
	encoded := make([]string, len(parts))
	for i, p := range parts {
		encoded[i] = p.encode()
	}
	hash := sha256.Sum256([]byte(strings.Join(encoded, "")))
	boundary := fmt.Sprintf("%x", hash[:12])
	delimiter := "\n--" + boundary
	return fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n", boundary) +
		delimiter + "\n" + strings.Join(encoded, delimiter+"\n") + delimiter + "--\n"
}
