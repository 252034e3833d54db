package discovery

import (
	"context"
	"net/netip"

	"k8s.io/client-go/kubernetes"

	"github.com/joinery/joinery"
)

// Options override what would be discovered.
type Options struct {
	// APIServerEndpoint is the URL that nodes use, such as "https://10.0.0.4:6443".
	APIServerEndpoint string
	// DNSIPs are the addresses that pods use for DNS.
	DNSIPs []netip.Addr
	// Domain is the cluster's DNS domain.
	Domain string
}

// Discover reads a live cluster. What is absent or forbidden becomes a finding,
// and an error among those means that no node could join with this Cluster.
// The error result is for a cluster that could not be read at all.
func Discover(ctx context.Context, kube kubernetes.Interface, options Options) (joinery.Cluster, joinery.Report, error) {
	found, err := readCluster(ctx, kube)
	if err != nil {
		return joinery.Cluster{}, nil, err
	}
	cluster, report := resolve(found, options)
	return cluster, report, nil
}

// FromManifests is Discover for saved objects, given as the content of YAML or JSON files.
func FromManifests(files [][]byte, options Options) (joinery.Cluster, joinery.Report, error) {
	found, warnings, err := readManifests(files)
	if err != nil {
		return joinery.Cluster{}, nil, err
	}
	cluster, report := resolve(found, options)
	return cluster, append(warnings, report...), nil
}
