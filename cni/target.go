package cni

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/suggest"
)

// Kubernetes stands for any CNI that enforces the standard APIs, and nothing else.
const Kubernetes joinery.CNIName = "kubernetes"

// Target is a release of a CNI.
type Target struct {
	CNI joinery.CNIName
	// Version is like "1.6" or "v3.28.2". Empty means the current release.
	Version string
}

func (t Target) check(known ...joinery.CNIName) (report joinery.Report) {
	_, notVersion := version.ParseGeneric(t.Version)
	switch oldest := map[joinery.CNIName]string{joinery.CNIAntrea: "1.6", joinery.CNICalico: "3.0", joinery.CNICilium: "1.9"}[t.CNI]; {
	case !slices.Contains(known, t.CNI):
		var names []string
		for _, name := range known {
			names = append(names, string(name))
		}
		report.AddError("cni.invalid-target", "cni", fmt.Sprintf("%q is not a CNI that this works for", t.CNI), suggest.Fix(string(t.CNI), names))
	case t.Version != "" && notVersion != nil:
		report.AddError("cni.invalid-target", "version", fmt.Sprintf("%q is not a version", t.Version), "write it like 1.16 or v3.29.1")
	case !t.atLeast(oldest):
		report.AddError("cni.invalid-target", "version", fmt.Sprintf("%s %s is older than %s, the first release that is covered", t.CNI, t.Version, oldest), "")
	}
	return report
}

func (t Target) atLeast(release string) bool {
	have, err := version.ParseGeneric(t.Version)
	return release == "" || err != nil || have.AtLeast(version.MustParseGeneric(release))
}

// antreaBeta is the release that brought v1beta1 for all of Antrea's kinds.
const antreaBeta = "1.13"
