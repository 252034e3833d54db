// Package drift compares how a NodeClaim was launched with what its class asks for now.
package drift

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
)

// hashVersion changes whenever SpecHash would change for a spec that did not. Hashes of two versions are never compared.
const hashVersion = "1"

// Detector answers Karpenter's question whether a NodeClaim has drifted.
type Detector struct {
	Client  client.Reader
	Classes *nodeclass.Store
}

// IsDrifted compares how the claim was launched with its class now. It makes no call.
func (d *Detector) IsDrifted(ctx context.Context, claim *karpv1.NodeClaim) (cloudprovider.DriftReason, error) {
	object := &v1alpha1.IBMNodeClass{}
	if err := d.Client.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, object); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	class := d.Classes.Current(object)
	if class == nil {
		return "", nil // There is nothing to replace the node with.
	}
	then, now := claim.Annotations, Annotations(class)
	differs := func(key string) bool { return then[key] != "" && now[key] != "" && then[key] != now[key] }
	switch {
	case class.WorkerPool != nil:
		return "", nil // IKS decides what its workers are.
	case claim.Status.ImageID != "" && claim.Status.ImageID != class.Image.ID:
		return "ImageDrift", nil
	case then[v1alpha1.AnnotationSubnet] != "" && !slices.Contains(class.Subnets, then[v1alpha1.AnnotationSubnet]):
		return "SubnetDrift", nil
	case differs(v1alpha1.AnnotationSecurityGroups):
		return "SecurityGroupDrift", nil
	case then[v1alpha1.AnnotationHashVersion] == hashVersion && differs(v1alpha1.AnnotationHash):
		return "NodeClassDrift", nil
	case slices.Contains(class.Spec.DriftOn, v1alpha1.DriftOnClusterMinorVersion) && differs(v1alpha1.AnnotationClusterVersion):
		return "ClusterVersionDrift", nil
	case slices.Contains(class.Spec.DriftOn, v1alpha1.DriftOnClusterCA) && differs(v1alpha1.AnnotationClusterCA):
		return "ClusterCADrift", nil
	}
	return "", nil
}

// Annotations returns the annotations that say what a node launched now would be like.
func Annotations(class *nodeclass.Resolved) map[string]string {
	annotations := map[string]string{
		v1alpha1.AnnotationSecurityGroups: strings.Join(class.Instance.SecurityGroups, ","),
		v1alpha1.AnnotationHash:           SpecHash(class),
		v1alpha1.AnnotationHashVersion:    hashVersion,
	}
	if v, err := version.ParseGeneric(class.Bootstrap.Cluster.Version); err == nil {
		annotations[v1alpha1.AnnotationClusterVersion] = fmt.Sprintf("%d.%d", v.Major(), v.Minor())
		annotations[v1alpha1.AnnotationClusterCA] = shortHash([]byte(strings.TrimSpace(class.Bootstrap.Cluster.CABundle)))
	}
	return annotations
}

// SpecHash covers what the user asked to be baked into a node, by ID where there is one. It never covers rendered
// user data, and empty fields are left out, so that neither a new token nor a new release changes a hash.
func SpecHash(class *nodeclass.Resolved) string {
	spec := class.Spec
	data, _ := json.Marshal(struct { // Plain data always encodes.
		APIServerEndpoint string                        `json:"apiServerEndpoint,omitempty"`
		UserData          string                        `json:"userData,omitempty"`
		UserDataAppend    string                        `json:"userDataAppend,omitempty"`
		OwnUserData       bool                          `json:"ownUserData,omitempty"`
		Kubelet           v1alpha1.Kubelet              `json:"kubelet,omitzero"`
		Proxy             *v1alpha1.Proxy               `json:"proxy,omitempty"`
		Mirrors           *v1alpha1.Mirrors             `json:"mirrors,omitempty"`
		ExtraCAs          string                        `json:"extraCAs,omitempty"`
		Volumes           []v1alpha1.BlockDeviceMapping `json:"volumes,omitempty"`
		SSHKeys           []string                      `json:"sshKeys,omitempty"`
		ResourceGroup     string                        `json:"resourceGroup,omitempty"`
		PlacementTarget   string                        `json:"placementTarget,omitempty"`
		AllowIPSpoofing   bool                          `json:"allowIPSpoofing,omitempty"`
	}{
		spec.APIServerEndpoint, spec.UserData, spec.UserDataAppend, spec.Mode() == v1alpha1.BootstrapUserData,
		ptr.Deref(spec.Kubelet, v1alpha1.Kubelet{}), spec.Proxy, spec.Mirrors, spec.ExtraCAs, spec.BlockDeviceMappings,
		class.Instance.SSHKeys, class.Instance.ResourceGroup, class.Instance.PlacementTarget, spec.AllowIPSpoofing,
	})
	return shortHash(data)
}

func shortHash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data))[:16] }
