package tanzu

import (
	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/tkg"
)

// releaseAnnotation is looked up as an object's name, so it takes the spelling with ---.
const releaseAnnotation = "tkg.tanzu.vmware.com/add-missing-fields-from-tkr"

type bootstrapSpec struct {
	AdditionalPackages []packageRef `json:"additionalPackages,omitempty"`
	CNI                packageRef   `json:"cni,omitzero"`
	CPI                packageRef   `json:"cpi,omitzero"`
}

type packageRef struct {
	RefName    string     `json:"refName"`
	ValuesFrom valuesFrom `json:"valuesFrom,omitzero"`
}

type valuesFrom struct {
	ProviderRef providerRef `json:"providerRef,omitzero"`
	SecretRef   string      `json:"secretRef,omitempty"`
}

type providerRef struct {
	APIGroup string `json:"apiGroup"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
}

func (c Config) clusterBootstrap(release tkg.Release) tkg.Object {
	metadata := c.metadata()
	metadata.Annotations = map[string]string{releaseAnnotation: release.Name()}
	var spec bootstrapSpec
	switch c.CNI {
	case joinery.CNIAntrea:
		spec.CNI = packageRef{"antrea*", valuesFrom{ProviderRef: providerRef{cniGroup, "AntreaConfig", c.Name}}}
	case joinery.CNICalico:
		spec.CNI = packageRef{"calico*", valuesFrom{ProviderRef: providerRef{cniGroup, "CalicoConfig", c.Name}}}
	default:
		metadata.Annotations["tkg.tanzu.vmware.com/unmanaged-cni"] = ""
	}
	if c.RoutablePods != nil {
		spec.CPI = packageRef{"vsphere-cpi*", valuesFrom{SecretRef: c.cloudProviderSecretName()}}
	}
	if !c.isSingleNode() && !release.IsTiny() {
		spec.AdditionalPackages = c.additionalPackages()
	}
	return tkg.Object{APIVersion: "run.tanzu.vmware.com/v1alpha3", Kind: "ClusterBootstrap", Metadata: metadata, Spec: spec}
}

func (c Config) additionalPackages() []packageRef {
	packages := []packageRef{{RefName: "metrics-server*"}}
	if isWindowsOnly := c.hasWindows() && !c.hasLinux(); !isWindowsOnly && !c.NoSecretgen {
		packages = append(packages, packageRef{RefName: "secretgen-controller*"})
	}
	packages = append(packages, packageRef{RefName: "pinniped*"})
	if c.hasWindows() {
		packages = append(packages, packageRef{RefName: "tkg-windows*"})
	}
	return packages
}
