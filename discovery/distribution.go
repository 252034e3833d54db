package discovery

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

const (
	k3s  = "k3s"
	rke2 = "rke2"
)

// rancherDistribution reads the build suffix of a version, as in "v1.31.5+rke2r1" and "v1.31.5+k3s1".
func rancherDistribution(gitVersion string) string {
	for _, name := range []string{k3s, rke2} {
		if strings.Contains(gitVersion, "+"+name) {
			return name
		}
	}
	return ""
}

func (r *resolver) isRancher() bool {
	return r.cluster.Distribution == k3s || r.cluster.Distribution == rke2
}

func (r *resolver) distribution() {
	offer := func(name, source string) { r.offer(&r.cluster.Distribution, "distribution", name, source) }
	offer(rancherDistribution(r.serverVersion.value), r.serverVersion.source)
	offer(rancherDistribution(r.options.Version), sourceOverride)
	if r.kubeadm.source != "" {
		offer("kubeadm", r.kubeadm.source)
	}
	for _, node := range r.nodes {
		offer(rancherDistribution(node.Status.NodeInfo.KubeletVersion), "Node "+node.Name)
	}
	for _, service := range r.services {
		if service.Name == rke2DNS {
			offer(rke2, "Service kube-system/"+rke2DNS)
		}
	}
	if !r.isRancher() {
		return
	}
	name := r.cluster.Distribution
	r.report.AddWarning("discovery.join-unproven", "distribution",
		"the cluster runs "+name+", whose nodes join through its own agent; a plain kubelet's join is unproven there",
		"try one node first, or give user data that installs the "+name+" agent")

	// Every node records its command line, with its configuration file's settings merged in.
	for _, node := range r.nodes {
		var args []string
		if json.Unmarshal([]byte(node.Annotations[name+".io/node-args"]), &args) == nil && len(args) > 0 && args[0] == "server" {
			r.rancherArgs = from(args, "Node "+node.Name)
			return
		}
	}
}

// rancherFlag is a setting of the k3s or RKE2 server. A flag that is repeated gives a list.
func (r *resolver) rancherFlag(name string) sourced[string] {
	return from(strings.Join(flagValues(r.rancherArgs.value, name), ","), r.rancherArgs.source)
}

// useDefault announces that a program's documented default stands in for a value, and returns the value's source.
func (r *resolver) useDefault(path, value, program, fix string) string {
	r.report.AddWarning("discovery.default-used", path, fmt.Sprintf("no setting was found, so %s's default is used: %s", program, value),
		"if that is wrong, "+fix)
	return program + "'s default"
}

func (r *resolver) version() {
	c := &r.cluster
	offer := func(text, source string) {
		if text == "" || c.Version != "" {
			return
		}
		parsed, err := version.ParseSemantic(text)
		if err != nil {
			r.malformed(source, fmt.Sprintf("%q is not an exact version such as v1.34.3", text))
			return
		}
		// A build suffix is the distribution's own, and no kubelet is released under it.
		r.offer(&c.Version, "version", "v"+parsed.WithBuildMetadata("").String(), source)
	}
	offer(r.options.Version, sourceOverride)
	offer(r.serverVersion.value, r.serverVersion.source)
	offer(r.kubeadm.value.KubernetesVersion, r.kubeadm.source)
	if c.Version != "" {
		return
	}

	fix := r.fixFor(override("Version", "kubernetes-version"), "`kubectl version -o json`", "version", kubeadmConfig)
	// No kubelet may be newer than the API server, so the newest is both safe and nearest.
	var newest sourced[*version.Version]
	for _, node := range r.nodes {
		if v, err := version.ParseSemantic(node.Status.NodeInfo.KubeletVersion); err == nil && (newest.value == nil || v.GreaterThan(newest.value)) {
			newest = from(v, "Node "+node.Name)
		}
	}
	if newest.value == nil {
		r.report.AddError("discovery.version-unknown", "version", "the cluster's version was not found", fix)
		return
	}
	offer(newest.value.String(), newest.source)
	r.report.AddWarning("discovery.version-from-kubelet", "version", "this is the newest kubelet's version; the API server may be newer", fix)
}
