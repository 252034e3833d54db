package discovery

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/joinery/joinery"
)

// rancherDistribution reads the build suffix of a version, as in "v1.31.5+rke2r1" and "v1.31.5+k3s1".
func rancherDistribution(gitVersion string) joinery.Distribution {
	for _, name := range []joinery.Distribution{joinery.K3s, joinery.RKE2} {
		if strings.Contains(gitVersion, "+"+string(name)) {
			return name
		}
	}
	return ""
}

func (r *resolver) isRancher() bool {
	return r.cluster.Distribution == joinery.K3s || r.cluster.Distribution == joinery.RKE2
}

func (r *resolver) distribution() {
	try := func(name joinery.Distribution, source string) {
		offer(r, &r.cluster.Distribution, "distribution", name, source)
	}
	try(rancherDistribution(r.serverVersion.value), r.serverVersion.source)
	try(rancherDistribution(r.options.Version), sourceOverride)
	if r.kubeadm.source != "" {
		try(joinery.Kubeadm, r.kubeadm.source)
	}
	for _, node := range r.nodes {
		try(rancherDistribution(node.Status.NodeInfo.KubeletVersion), "Node "+node.Name)
	}
	for _, service := range r.services {
		if service.Name == rke2DNS {
			try(joinery.RKE2, "Service kube-system/"+rke2DNS)
		}
	}
	if !r.isRancher() {
		return
	}
	name := string(r.cluster.Distribution)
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
