package cni

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/internal/antrea"
	"github.com/joinery/joinery/cni/internal/calico"
	"github.com/joinery/joinery/cni/internal/cilium"
	"github.com/joinery/joinery/cni/internal/source"
	"github.com/joinery/joinery/internal/manifest"
)

// policyOwner returns the CNI whose policy the document is, or Kubernetes, or "" for any other object.
func policyOwner(doc manifest.Document) joinery.CNIName {
	switch source.Group(doc) + " " + doc.Kind {
	case antrea.Group + " ClusterNetworkPolicy", antrea.Group + " NetworkPolicy":
		return joinery.CNIAntrea
	case calico.Group + " GlobalNetworkPolicy", calico.Group + " NetworkPolicy", calico.StorageGroup + " GlobalNetworkPolicy", calico.StorageGroup + " NetworkPolicy":
		return joinery.CNICalico
	case cilium.Group + " CiliumClusterwideNetworkPolicy", cilium.Group + " CiliumNetworkPolicy":
		return joinery.CNICilium
	case "networking.k8s.io NetworkPolicy", "extensions NetworkPolicy", "policy.networking.k8s.io ClusterNetworkPolicy",
		"policy.networking.k8s.io AdminNetworkPolicy", "policy.networking.k8s.io BaselineAdminNetworkPolicy":
		return Kubernetes
	}
	return ""
}

func chooseTarget(r *source.Reader, target Target) Target {
	owners := map[joinery.CNIName]bool{}
	for _, doc := range r.Docs {
		if owner := policyOwner(doc); owner != "" && owner != Kubernetes {
			owners[owner] = true
		}
	}
	if found := slices.Sorted(maps.Keys(owners)); target.CNI == "" {
		if target.CNI = append(found, Kubernetes)[0]; len(found) > 1 {
			r.Report.AddError("cni.invalid-target", "", fmt.Sprintf("the files have policies of both %s and %s", found[0], found[1]), "name the cluster's CNI (--cni)")
		}
	}
	r.Report = append(r.Report, target.check(joinery.CNIAntrea, joinery.CNICalico, joinery.CNICilium, Kubernetes)...)
	return target
}

// enforced reports false, with a finding, for a policy that the target would not act on.
func enforced(doc manifest.Document, target Target, report *joinery.Report) bool {
	owner, ok := policyOwner(doc), true
	switch {
	case doc.Kind == "PolicyIntent":
		report.AddError("cni.invalid-policy", doc.Position(), "an intent has no verdicts until it is rendered for a CNI", "pass the output of `joinery policy render`")
	case !wellFormed(doc):
		report.AddWarning("cni.not-enforced", doc.Position(), fmt.Sprintf("apiVersion %q and kind %q are not those of a Kubernetes object, so it is left out", doc.APIVersion, doc.Kind),
			"correct them, if it is a manifest")
		return false
	case owner == "":
		ok = !strings.HasSuffix(strings.ToLower(doc.Kind), "networkpolicy")
	case owner != Kubernetes:
		ok = owner == target.CNI
	case doc.Kind == "ClusterNetworkPolicy":
		ok = target.has(FeatureClusterNetworkPolicy)
	case doc.Kind != "NetworkPolicy":
		// With no version given, Calico is taken to be a release that has the kind that is in use.
		ok = target.CNI != joinery.CNICilium && (target.CNI != joinery.CNICalico || target.Version == "" || target.atLeast("3.29") && !target.atLeast("3.32"))
	}
	if !ok {
		report.AddWarning("cni.not-enforced", doc.Position(),
			fmt.Sprintf("%s does not enforce %s of %s on the pod network, so %s is left out", strings.TrimSpace(string(target.CNI)+" "+target.Version), doc.Kind, doc.APIVersion, doc.Name), "")
	}
	return ok
}

// wellFormed catches a mistyped header, which would otherwise pass for a kind that has no bearing on verdicts.
func wellFormed(doc manifest.Document) bool {
	group, version, grouped := strings.Cut(doc.APIVersion, "/")
	if !grouped {
		group, version = "core", group
	}
	lower := strings.ToLower(doc.Kind)
	miscased := slices.ContainsFunc(source.InventoryKinds(), func(kind string) bool { return kind != doc.Kind && strings.EqualFold(kind, doc.Kind) })
	return !miscased && lower != doc.Kind && len(validation.IsDNS1035Label(lower))+len(validation.IsDNS1123Subdomain(group))+len(validation.IsDNS1035Label(version)) == 0
}
