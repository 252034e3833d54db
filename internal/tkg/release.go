package tkg

import (
	"regexp"
	"strings"
)

// Release is a Tanzu Kubernetes release (TKr), which has one spelling as a version and another as an object's name.
type Release struct{ upstream, build string }

var releaseSyntax = regexp.MustCompile(`^v?((?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){2})(?:\+|---)([a-z0-9]+(?:[.-][a-z0-9]+)*)$`)

// ParseRelease takes either spelling.
func ParseRelease(text string) (Release, bool) {
	match := releaseSyntax.FindStringSubmatch(text)
	if match == nil {
		return Release{}, false
	}
	return Release{"v" + match[1], match[2]}, true
}

// Version is the spelling for a version field, such as v1.27.5+vmware.1-tkg.1.
func (r Release) Version() string { return r.upstream + "+" + r.build }

// Name is the spelling for an object's name, such as v1.27.5---vmware.1-tkg.1.
func (r Release) Name() string { return r.upstream + "---" + r.build }

var packagingSuffix = regexp.MustCompile(`-(tkg|tiny)\..*`)

// Kubernetes is the version of the release's kubelet, such as v1.27.5+vmware.1.
func (r Release) Kubernetes() string { return packagingSuffix.ReplaceAllString(r.Version(), "") }

// IsTiny reports whether the release is one for single-node clusters, which has no additional packages.
func (r Release) IsTiny() bool { return strings.Contains(r.build, "tiny") }
