package bootstrap

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/joinery/joinery"
)

// oldestKubelet is the first minor version without dockershim, whose flags this package does not write.
const oldestKubelet = 24

// checkKubeletVersion applies Kubernetes' version skew policy: a kubelet may be up to three minor
// versions older than the API server, and never newer. An empty kubeletVersion means the cluster's own.
func checkKubeletVersion(clusterVersion, kubeletVersion string) joinery.Report {
	var report joinery.Report
	server, err := version.ParseSemantic(clusterVersion)
	if err != nil {
		report.AddError("bootstrap.cluster-incomplete", "cluster.version", "a node needs a version such as v1.34.3", "resolve discovery's findings, or set the field")
		return report
	}
	kubelet, err := version.ParseSemantic(cmp.Or(kubeletVersion, clusterVersion))
	if err != nil {
		report.AddError("bootstrap.invalid", "kubelet.version", fmt.Sprintf("%q is not a full version", kubeletVersion), "write it as "+release(server))
		return report
	}
	switch oldest := oldestMinor(server); {
	case server.Major() != 1 || server.Minor() < oldestKubelet:
		report.AddError("bootstrap.version-skew", "cluster.version", fmt.Sprintf("Kubernetes %s is not supported", release(server)), fmt.Sprintf("use 1.%d or later", oldestKubelet))
	case kubelet.Major() != 1 || kubelet.Minor() < oldest || kubelet.Minor() > server.Minor():
		report.AddError("bootstrap.version-skew", "kubelet.version", fmt.Sprintf("kubelet %s cannot join an API server at %s", release(kubelet), release(server)),
			fmt.Sprintf("use a kubelet from 1.%d to 1.%d", oldest, server.Minor()))
	}
	return report
}

func oldestMinor(server *version.Version) uint {
	if server.Minor() < 28 { // Kubelets before 1.25 may lag by two only.
		return max(server.Minor(), oldestKubelet+2) - 2
	}
	return server.Minor() - 3
}

// release drops a vendor's suffix, such as "+k3s1", which no download has.
func release(v *version.Version) string {
	return fmt.Sprintf("v%d.%d.%d", v.Major(), v.Minor(), v.Patch())
}

// kubeletVersion may be called once Config.check has passed.
func (c Config) kubeletVersion() *version.Version {
	return version.MustParseSemantic(cmp.Or(c.Kubelet.Version, c.Cluster.Version))
}
