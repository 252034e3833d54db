package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/internal/cli"
	"github.com/joinery/joinery/internal/manifest"
	"github.com/joinery/joinery/proxy"
)

// userDataFlags holds the flags that must be read or parsed. The others go straight into config.
type userDataFlags struct {
	config                                          bootstrap.Config
	proxy                                           proxy.Input
	cluster, tokenFile, userData, postJoin, extraCA string
	token                                           string
	labels, taints, registryMirrors                 []string
}

func newUserDataCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "userdata",
		Short: "Print the user data that makes a machine join a cluster",
		Example: "  joinery discover -o json > cluster.json\n  kubeadm token create > token\n" +
			"  joinery userdata --cluster cluster.json --node-name web-1 --token-file token --label team=web > user-data",
		Args: cobra.NoArgs,
	}
	output, flags := cli.AddOutput(cmd), cmd.Flags()
	var f userDataFlags
	flags.StringVar(&f.cluster, "cluster", "", "`file` from joinery discover -o json, or - for standard input")
	flags.StringVar(&f.config.NodeName, "node-name", "", "the Node's `name`")
	flags.StringVar(&f.tokenFile, "token-file", "", "`file` with the join token")
	flags.StringVar(&f.token, "token", "", "the join `token`; other users of this machine can see it")
	flags.StringVar(&f.userData, "user-data", "", "`file` with your own script, #cloud-config or MIME")
	flags.StringVar((*string)(&f.config.Mode), "mode", "merge", "merge adds the join to --user-data; template and verbatim take it as the whole")
	flags.StringVar(&f.postJoin, "post-join", "", "`file` with a script to run once the kubelet has joined")
	flags.StringSliceVar(&f.labels, "label", nil, "node label, `KEY=VALUE` (repeatable)")
	flags.StringSliceVar(&f.taints, "taint", nil, "node taint, `KEY[=VALUE]:EFFECT` (repeatable)")
	flags.StringVar(&f.proxy.HTTPProxy, "http-proxy", "", "proxy `URL`")
	flags.StringVar(&f.proxy.HTTPSProxy, "https-proxy", "", "proxy `URL` for https; the default is --http-proxy")
	flags.StringVar(&f.proxy.NoProxy, "no-proxy", "", "`list` to reach directly; the cluster's own addresses are added")
	flags.StringVar((*string)(&f.config.OS), "os", "linux", "linux or windows")
	flags.StringVar(&f.config.ProviderIDPrefix, "provider-id-prefix", "", "`text` before the instance's ID in the provider ID")
	flags.StringVar(&f.config.Kubelet.Version, "kubelet-version", "", "`version` to install; the default is the cluster's")
	flags.StringArrayVar(&f.config.Kubelet.ExtraFlags, "kubelet-flag", nil, "further kubelet `flag` (repeatable)")
	flags.StringVar(&f.config.Mirrors.Kubernetes, "kubernetes-mirror", "", "`URL` in place of https://dl.k8s.io")
	flags.StringVar(&f.config.Mirrors.Packages, "package-mirror", "", "`URL` of a signed repository with the container runtime")
	flags.StringArrayVar(&f.registryMirrors, "registry-mirror", nil, "`REGISTRY=URL` (repeatable)")
	flags.StringVar(&f.config.SandboxImage, "sandbox-image", "", "pause `image`")
	flags.StringVar(&f.extraCA, "extra-ca", "", "PEM `file` for the machine's trust store")
	flags.IntVar(&f.config.MaxBytes, "max-bytes", 0, "the cloud's limit on user data (default 64000)")
	cli.CompleteValues(cmd, "os", joinery.Linux, joinery.Windows)
	cli.CompleteValues(cmd, "mode", bootstrap.ModeMerge, bootstrap.ModeTemplate, bootstrap.ModeVerbatim)
	_ = errors.Join(cmd.MarkFlagRequired("cluster"), cmd.MarkFlagRequired("node-name")) // Both were just added.
	cmd.MarkFlagsOneRequired("token", "token-file")
	cmd.MarkFlagsMutuallyExclusive("token", "token-file")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.parseSettings(); err != nil {
			return err
		}
		warnings, err := f.readInputs(cmd.InOrStdin())
		if err != nil {
			return err
		}
		text, report := bootstrap.Render(f.config)
		return output.Print(userDataResult{text}, append(warnings, report...))
	}
	return cmd
}

func (f *userDataFlags) parseSettings() error {
	c := &f.config
	if err := errors.Join(oneOf("os", string(c.OS), "linux", "windows"), oneOf("mode", string(c.Mode), "merge", "template", "verbatim")); err != nil {
		return err
	}
	c.Labels, c.Mirrors.Registries = map[string]string{}, map[string][]string{}
	for _, label := range f.labels {
		key, value, ok := strings.Cut(label, "=")
		if !ok {
			return fmt.Errorf("--label %q is not KEY=VALUE", label)
		}
		if earlier, repeated := c.Labels[key]; repeated && earlier != value {
			return fmt.Errorf("--label gives %s both %q and %q", key, earlier, value)
		}
		c.Labels[key] = value
	}
	for _, taint := range f.taints {
		pair, effect, ok := strings.Cut(taint, ":")
		if !ok {
			return fmt.Errorf("--taint %q is not KEY[=VALUE]:EFFECT", taint)
		}
		key, value, _ := strings.Cut(pair, "=")
		c.Taints = append(c.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	for _, mirror := range f.registryMirrors {
		registry, url, ok := strings.Cut(mirror, "=")
		if !ok {
			return errors.New("--registry-mirror is not REGISTRY=URL")
		}
		c.Mirrors.Registries[registry] = append(c.Mirrors.Registries[registry], url)
	}
	return nil
}

func (f *userDataFlags) readInputs(stdin io.Reader) (joinery.Report, error) {
	c := &f.config
	var saved string
	var report joinery.Report
	readsStdin := false
	for _, input := range []struct {
		path string
		text *string
	}{{f.cluster, &saved}, {f.tokenFile, &f.token}, {f.userData, &c.UserData}, {f.postJoin, &c.PostJoinScript}, {f.extraCA, &c.ExtraCAs}} {
		if input.path == "" {
			continue
		}
		if input.path == "-" && readsStdin {
			return nil, errors.New("only one file can be - (standard input)")
		}
		readsStdin = readsStdin || input.path == "-"
		text, err := manifest.ReadText(input.path, stdin)
		if err != nil {
			return nil, err
		}
		if *input.text = string(text); strings.TrimSpace(*input.text) == "" && input.text != &saved {
			report.AddWarning("input.empty", input.path, "the file is empty", "see whether the command that wrote it failed")
		}
	}
	var clusterReport, proxyReport joinery.Report
	c.Cluster, clusterReport = discovery.ReadSaved(joinery.File{Name: f.cluster, Data: []byte(saved)})
	c.Proxy, proxyReport = proxy.Parse(f.proxy)
	report = slices.Concat(report, clusterReport, proxyReport)
	var err error
	if c.Token, err = bootstrap.ParseToken(f.token); err != nil {
		report.AddError("input.bad-value", cmp.Or(f.tokenFile, "--token"), err.Error(), "make one with `kubeadm token create`")
	}
	return report, cli.Unreadable(report)
}

type userDataResult struct {
	UserData string `json:"userData"`
}

func (r userDataResult) WriteText(w io.Writer, _ string) error {
	_, err := io.WriteString(w, r.UserData)
	return err
}
