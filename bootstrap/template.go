package bootstrap

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"text/template"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/shell"
	"github.com/joinery/joinery/proxy"
)

// instanceIDExpression is evaluated by cloud-init, from the data source's own files.
const instanceIDExpression = "{{ v1.instance_id }}"

// TemplateValues is what a template sees in ModeTemplate. Its functions are
// quote (for a shell), json, base64, and indent N.
type TemplateValues struct {
	Cluster joinery.Cluster
	// APIServer is the preferred endpoint.
	APIServer, NodeName, Token string
	// ProviderID ends in a Jinja expression, so the user data must start with "## template: jinja" to use it.
	ProviderID       string
	ProviderIDPrefix string
	// Labels and Taints are in the form of the kubelet's --node-labels and --register-with-taints.
	Labels, Taints string
	ClusterDNS     netip.Addr
	KubeletVersion string
	// KubeletConfig and BootstrapKubeconfig are whole files. They expect the CA bundle at /etc/kubernetes/pki/ca.crt.
	KubeletConfig, BootstrapKubeconfig string
	// ProxyEnvironment is NAME="value" lines, or empty.
	ProxyEnvironment string
}

func renderTemplate(c Config, labels []string) (string, joinery.Report) {
	settings, report := c.Proxy.Complete(proxy.Facts{Cluster: c.Cluster})
	environment, findings := settings.EnvironmentFile()
	report = append(report, findings...)
	config, configErr := marshalSparse(linuxKubeletConfiguration(c))
	kubeconfig, kubeconfigErr := bootstrapKubeconfig(c)
	taints := make([]string, len(c.Taints))
	for i, taint := range c.Taints {
		taints[i] = taint.ToString()
	}
	values := TemplateValues{
		Cluster: c.Cluster, APIServer: c.Cluster.APIServerEndpoints[0], NodeName: c.NodeName, Token: c.Token.Reveal(),
		ProviderIDPrefix: c.ProviderIDPrefix, Labels: strings.Join(labels, ","), Taints: strings.Join(taints, ","),
		ClusterDNS: clusterDNS(c)[0], KubeletVersion: release(c.kubeletVersion()),
		KubeletConfig: string(config), BootstrapKubeconfig: string(kubeconfig), ProxyEnvironment: environment,
	}
	if c.ProviderIDPrefix != "" {
		values.ProviderID = c.ProviderIDPrefix + instanceIDExpression
	}

	var out strings.Builder
	parsed, err := template.New("userData").Option("missingkey=error").Funcs(templateFunctions()).Parse(cleanText(c.UserData))
	if err == nil {
		err = parsed.Execute(&out, values)
	}
	if err := errors.Join(err, configErr, kubeconfigErr); err != nil {
		report.AddError("bootstrap.template", "userData", err.Error(), "see bootstrap.TemplateValues; write a literal {{ as {{`{{`}}")
		return "", report
	}
	if strings.Contains(out.String(), instanceIDExpression) && !strings.Contains(out.String(), "## template: jinja") {
		report.AddError("bootstrap.template", "userData", "only cloud-init can complete .ProviderID", `make "## template: jinja" the first line`)
	}
	return out.String(), report
}

func templateFunctions() template.FuncMap {
	return template.FuncMap{
		"quote":  shell.Quote,
		"base64": func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"json": func(value any) (string, error) {
			encoded, err := json.Marshal(value)
			return string(encoded), err
		},
		"indent": func(width uint8, text string) string {
			margin := strings.Repeat(" ", int(width))
			return margin + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+margin)
		},
	}
}
