package cni

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/joinery/joinery/internal/suggest"
)

// The CNIs, named as in joinery.CNI. Kubernetes stands for any that enforces the standard APIs. Flannel enforces no policy.
const (
	Antrea     = "antrea"
	Calico     = "calico"
	Cilium     = "cilium"
	Flannel    = "flannel"
	Kubernetes = "kubernetes"
)

// Target is a release of a CNI.
type Target struct {
	CNI string
	// Version is like "1.6" or "v3.28.2". Empty means the current release.
	Version string
}

func (t Target) check(known ...string) error {
	if !slices.Contains(known, t.CNI) {
		return fmt.Errorf("%q is not a CNI that this works for; %s", t.CNI, suggest.Fix(t.CNI, known))
	}
	if _, err := version.ParseGeneric(t.Version); t.Version != "" && err != nil {
		return fmt.Errorf("%q is not a version like 1.16 or v3.29.1", t.Version)
	}
	if oldest := map[string]string{Antrea: "1.6", Calico: "3.0", Cilium: "1.9"}[t.CNI]; !t.atLeast(oldest) {
		return fmt.Errorf("%s %s is older than %s, the first release that is covered", t.CNI, t.Version, oldest)
	}
	return nil
}

func (t Target) atLeast(release string) bool {
	have, err := version.ParseGeneric(t.Version)
	return release == "" || err != nil || have.AtLeast(version.MustParseGeneric(release))
}

// Feature is something that a CNI may be able to do.
type Feature string

// The features.
const (
	FeatureNetworkPolicy        Feature = "network-policy"
	FeatureClusterNetworkPolicy Feature = "cluster-network-policy"
	FeatureTiers                Feature = "tiers"
	// FeaturePassiveDeny is a deny that leaves all other verdicts as they were.
	FeaturePassiveDeny     Feature = "passive-deny"
	FeatureServiceAccounts Feature = "service-accounts"
	FeatureFQDN            Feature = "fqdn"
	FeatureICMP            Feature = "icmp"
	FeaturePortRanges      Feature = "port-ranges"
	FeatureCIDRExcept      Feature = "cidr-except"
	FeatureEgressIP        Feature = "egress-ip"
	FeatureWireGuard       Feature = "wireguard"
)

// Support is whether a release has a feature.
type Support string

// The answers. Unconfirmed means that the CNI's own documentation was not found to say.
const (
	Supported   Support = "yes"
	Unsupported Support = "no"
	Unconfirmed Support = "unconfirmed"
)

// Capability is one row of the table.
type Capability struct {
	Feature Feature `json:"feature"`
	Support Support `json:"support"`
	// Since is the first release that has the feature on Linux, if that is later than the first one covered.
	Since string `json:"since,omitempty"`
	Note  string `json:"note,omitempty"`
}

type tableRow struct {
	since   string
	windows Support
	note    string
}

// capabilityTable holds what each CNI has on Linux.
func capabilityTable() map[string]map[Feature]tableRow {
	both, linux, open := tableRow{windows: Supported}, tableRow{windows: Unsupported}, tableRow{windows: Unconfirmed}
	return map[string]map[Feature]tableRow{
		Antrea: {
			FeatureNetworkPolicy: both, FeatureTiers: both, FeaturePassiveDeny: both, FeaturePortRanges: both, FeatureFQDN: open, FeatureWireGuard: linux,
			FeatureServiceAccounts:      {"", Supported, "cannot be negated"},
			FeatureICMP:                 {"1.7", Supported, ""},
			FeatureCIDRExcept:           {"2.2", Supported, "before that, Render lists the remaining CIDRs"},
			FeatureClusterNetworkPolicy: {"2.7", Unconfirmed, "behind a feature gate"},
			FeatureEgressIP:             {"", Unsupported, "in encap mode, and in hybrid mode from 2.5"},
		},
		Calico: {
			FeatureNetworkPolicy: both, FeatureServiceAccounts: both, FeaturePortRanges: open, FeatureICMP: open, FeatureCIDRExcept: open,
			FeatureWireGuard:            {"3.15", Unsupported, ""},
			FeatureTiers:                {"3.29", Unconfirmed, ""},
			FeaturePassiveDeny:          {"3.29", Unconfirmed, "needs a tier"},
			FeatureClusterNetworkPolicy: {"3.32", Unconfirmed, ""},
		},
		Cilium: {
			FeatureNetworkPolicy: linux, FeatureServiceAccounts: linux, FeatureCIDRExcept: linux,
			FeatureWireGuard:            {"1.10", Unsupported, ""},
			FeatureFQDN:                 {"", Unsupported, "only to allow"},
			FeatureICMP:                 {"1.12", Unsupported, "only by type"},
			FeaturePassiveDeny:          {"1.16", Unsupported, ""},
			FeaturePortRanges:           {"1.16", Unsupported, ""},
			FeatureClusterNetworkPolicy: {"1.20", Unsupported, "behind a flag"},
		},
		Flannel: {FeatureWireGuard: linux},
		Kubernetes: {
			FeatureNetworkPolicy: open, FeatureClusterNetworkPolicy: open, FeaturePortRanges: open, FeatureCIDRExcept: open,
			FeaturePassiveDeny: {"", Unconfirmed, "needs ClusterNetworkPolicy"},
		},
	}
}

// Capabilities returns a row for every feature, for nodes whose OS is "linux" (or empty) or "windows".
// It covers what this package can render, so FeatureEgressIP is Antrea's Egress alone.
func Capabilities(target Target, os string) ([]Capability, error) {
	if err := target.check(Antrea, Calico, Cilium, Flannel, Kubernetes); err != nil {
		return nil, err
	}
	if os = cmp.Or(os, "linux"); os != "linux" && os != "windows" {
		return nil, fmt.Errorf("%q is not linux or windows", os)
	}
	var rows []Capability
	table := capabilityTable()[target.CNI]
	for _, feature := range []Feature{
		FeatureNetworkPolicy, FeatureClusterNetworkPolicy, FeatureTiers, FeaturePassiveDeny, FeatureServiceAccounts,
		FeatureFQDN, FeatureICMP, FeaturePortRanges, FeatureCIDRExcept, FeatureEgressIP, FeatureWireGuard,
	} {
		row, support := table[feature], Supported
		if !target.has(feature) {
			support = Unsupported
		} else if os == "windows" {
			support = row.windows
		}
		rows = append(rows, Capability{feature, support, row.since, row.note})
	}
	return rows, nil
}

func (t Target) has(feature Feature) bool {
	row, listed := capabilityTable()[t.CNI][feature]
	return listed && t.atLeast(row.since)
}

// antreaBeta is the release that brought v1beta1 for all of Antrea's kinds.
const antreaBeta = "1.13"
