package capi

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/tkg"
	"github.com/joinery/joinery/internal/winnode"
)

// Cluster API pastes a key unquoted into YAML that is also a Jinja template, so its comment must be harmless in both.
var sshKeySyntax = regexp.MustCompile(`^[a-z][a-z0-9@.-]+ [A-Za-z0-9+/]+=*( [\pL\d@._+=/\\ ()<>,"'-]*)?$`)

func (c Config) check(f *tkg.Findings) {
	if need(f, "clusterName", c.ClusterName) {
		f.Valid("capi.invalid", "clusterName", c.ClusterName, validation.IsDNS1123Subdomain(c.ClusterName))
	}
	f.Valid("capi.invalid", "namespace", c.Namespace, validation.IsDNS1123Label(c.Namespace))
	f.OneOf("capi.invalid", "clusterAPIVersion", string(c.Version), "v1beta1", "v1beta2")
	f.OneOf("capi.invalid", "vsphere.cloneMode", c.VSphere.CloneMode, "fullClone", "linkedClone")
	if _, err := version.ParseSemantic(c.Cluster.Version); need(f, "cluster.version", c.Cluster.Version) && (err != nil || c.Cluster.Version[0] != 'v') {
		f.Error("capi.invalid", "cluster.version", fmt.Sprintf("is %q, which is not a Kubernetes version", c.Cluster.Version), "write it like v1.27.5+vmware.1")
	}
	f.NoHostBits("capi.cidr-host-bits", "cluster.podCIDRs", c.Cluster.PodCIDRs...)
	f.NoHostBits("capi.cidr-host-bits", "cluster.serviceCIDRs", c.Cluster.ServiceCIDRs...)
	for i, key := range c.SSHAuthorizedKeys {
		if !sshKeySyntax.MatchString(key) {
			f.Error("capi.invalid", fmt.Sprintf("sshAuthorizedKeys[%d]", i), "is not one public key with a plain comment", "give the key's type and its base64 text")
		}
	}
	if len(c.Pools) == 0 {
		f.Error("capi.missing", "pools", "has no pool", "add one")
	}
	for i := range c.Pools {
		c.checkPool(f, i)
	}
}

func need(f *tkg.Findings, key, value string) bool {
	if value == "" {
		f.Error("capi.missing", key, "is not set", "give it a value")
	}
	return value != ""
}

func poolKey(i int, field string) string { return fmt.Sprintf("pools[%d].%s", i, field) }

func (c Config) checkPool(f *tkg.Findings, i int) {
	p := c.Pools[i]
	key := func(field string) string { return poolKey(i, field) }
	if need(f, key("name"), p.Name) {
		f.Valid("capi.invalid", key("name"), p.Name, validation.IsDNS1123Label(p.Name))
	}
	if name := c.nameOf(p); len(name) > validation.LabelValueMaxLength {
		f.Error("capi.invalid", key("name"), fmt.Sprintf("makes the name %s, which is over the 63 characters of a label", name), "shorten the pool's name or the cluster's")
	}
	f.OneOf("capi.invalid", key("os"), string(p.OS), "linux", "windows")
	need(f, key("template"), p.Template)
	need(f, key("network"), p.Network)
	for _, earlier := range c.Pools[:i] {
		if earlier.Name == p.Name {
			f.Error("capi.invalid", key("name"), "is that of another pool", "rename one")
		}
		if earlier.Template == p.Template && earlier.OS != p.OS && p.Template != "" {
			f.Error("capi.os-mismatch", key("template"), "is also the template of the "+string(earlier.OS)+" pool "+earlier.Name, "give each OS its own template")
		}
	}
	atLeast := func(field string, value, lowest int32) {
		if value < lowest {
			f.Error("capi.invalid", key(field), fmt.Sprintf("is %d, and must be at least %d", value, lowest), "raise it")
		}
	}
	atLeast("cpus", p.CPUs, 2)
	atLeast("memoryMiB", p.MemoryMiB, 1024)
	atLeast("diskGiB", p.DiskGiB, 1)
	if p.MemoryMiB%4 != 0 {
		f.Error("capi.invalid", key("memoryMiB"), fmt.Sprintf("is %d, and vSphere takes only multiples of 4", p.MemoryMiB), "round it")
	}
	if p.Count != nil {
		atLeast("count", *p.Count, 0)
	}
	if b := p.Autoscale; b != nil {
		atLeast("autoscale.min", b.Min, 0)
		atLeast("autoscale.max", b.Max, max(b.Min, 1))
		if p.Count != nil && *p.Count != b.Min {
			f.Warn("capi.count-ignored", key("count"), fmt.Sprintf("is not used: an autoscaled pool starts at its minimum, %d", b.Min), "remove it, or raise the minimum")
		}
	}
	if slices.Contains(p.PreKubeadmCommands, "") || slices.Contains(p.PostKubeadmCommands, "") {
		f.Error("capi.invalid", key("name"), "has an empty command", "remove it")
	}
	p.checkLabels(f, key("labels"))
	p.checkTaints(f, key("taints"))
}

func (p Pool) checkLabels(f *tkg.Findings, key string) {
	for _, name := range slices.Sorted(maps.Keys(p.Labels)) {
		value := p.Labels[name]
		f.Valid("capi.invalid", key, name, validation.IsQualifiedName(name))
		f.Valid("capi.invalid", key, value, validation.IsValidLabelValue(value))
		if !isCopiedFromMachine(name) && !kubeletMaySet(name) {
			f.Error("capi.label-reserved", key, "has "+name+", which neither a kubelet nor Cluster API may put on a node", "use a domain of your own")
		}
		if name == corev1.LabelOSStable && value != string(p.OS) {
			f.Error("capi.os-mismatch", key, fmt.Sprintf("has %s=%s in a %s pool", name, value, p.OS), "remove the label, or correct the pool's os")
		}
	}
}

func (p Pool) checkTaints(f *tkg.Findings, key string) {
	for i, taint := range p.Taints {
		f.Valid("capi.invalid", key, taint.Key, validation.IsQualifiedName(taint.Key))
		f.Valid("capi.invalid", key, taint.Value, validation.IsValidLabelValue(taint.Value))
		f.OneOf("capi.invalid", fmt.Sprintf("%s[%d].effect", key, i), string(taint.Effect), "NoSchedule", "PreferNoSchedule", "NoExecute")
		if slices.ContainsFunc(p.Taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			f.Error("capi.invalid", key, "has the key "+taint.Key+" twice with one effect, and the API server refuses such a node", "remove one")
		}
		if taint.Key == winnode.Taint().Key && (taint.Value == "windows") != (p.OS == joinery.Windows) {
			f.Error("capi.os-mismatch", key, fmt.Sprintf("has %s in a %s pool", taint.ToString(), p.OS), "remove the taint, or correct the pool's os")
		}
	}
}

// inDomain reports whether a label's prefix is one of the domains or below one.
func inDomain(label string, domains ...string) bool {
	prefix, _, hasPrefix := strings.Cut(label, "/")
	return hasPrefix && slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) })
}
