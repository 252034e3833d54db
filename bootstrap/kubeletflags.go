package bootstrap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// flagSyntax leaves out what systemd would split on, unquote or expand.
var flagSyntax = regexp.MustCompile(`^--[a-z0-9-]+(=[\w.,:/=<>%*@+\[\]-]*)?$`)

func flagName(flag string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
	return name
}

// removedIn returns the minor version from which the kubelet exits on a flag, or 0.
func removedIn(name string) uint {
	switch name {
	case "network-plugin", "network-plugin-mtu", "cni-bin-dir", "cni-conf-dir", "cni-cache-dir", "docker-endpoint", "image-pull-progress-deadline", "dynamic-config-dir":
		return 24
	case "log-dir", "log-file", "log-file-max-size", "logtostderr", "alsologtostderr", "stderrthreshold":
		return 26
	case "container-runtime":
		return 27
	case "keep-terminated-pod-volumes":
		return 31
	case "pod-infra-container-image":
		return 35
	}
	return 0
}

func checkExtraFlags(flags []string) joinery.Report {
	var report joinery.Report
	own := []string{"config", "kubeconfig", "bootstrap-kubeconfig", "cert-dir", "hostname-override", "provider-id", "node-labels", "register-with-taints"}
	for i, flag := range flags {
		path := fmt.Sprintf("kubelet.extraFlags[%d]", i)
		if !flagSyntax.MatchString(flag) {
			report.AddError("bootstrap.invalid", path, fmt.Sprintf("%q is not --name=value without spaces or quotes", flag), "correct it")
		} else if slices.Contains(own, flagName(flag)) {
			report.AddError("bootstrap.invalid", path, fmt.Sprintf("the join depends on its own --%s", flagName(flag)), "remove it, and use the node's settings")
		}
	}
	return report
}

// kubeletFlags returns the flags that differ between nodes. The others are in kubelet.service.
func kubeletFlags(c Config, labels []string) (flags []string, report joinery.Report) {
	// The socket is a flag because a kubelet before 1.27 has no field for it, and the image may have one.
	flags = []string{"--hostname-override=" + c.NodeName, "--container-runtime-endpoint=unix://" + runtimeOf(c).socket}
	if c.Cluster.CloudControllerManager {
		flags = append(flags, "--cloud-provider=external")
	}
	for i, flag := range c.Kubelet.ExtraFlags {
		if minor := removedIn(flagName(flag)); minor != 0 && c.kubeletVersion().Minor() >= minor {
			report.AddWarning("bootstrap.flag-removed", fmt.Sprintf("kubelet.extraFlags[%d]", i),
				fmt.Sprintf("the kubelet has had no --%s since 1.%d, so it is left out", flagName(flag), minor), "remove it")
			continue
		}
		flags = append(flags, flag)
	}
	if len(labels) > 0 {
		flags = append(flags, "--node-labels="+strings.Join(labels, ","))
	}
	return flags, report
}
