package provider

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
)

// hashVersion changes whenever specHash would change for a spec that did not. Hashes of two versions are never compared.
const hashVersion = "1"

// IsDrifted compares how the claim was launched with its class now. It makes no call.
func (p *Provider) IsDrifted(ctx context.Context, claim *karpv1.NodeClaim) (cloudprovider.DriftReason, error) {
	object := &v1alpha1.IBMNodeClass{}
	if err := p.Client.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, object); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	class := p.Classes.Current(object)
	if class == nil {
		return "", nil // There is nothing to replace the node with.
	}
	differs := func(launchedWith, now string) bool { return launchedWith != "" && launchedWith != now }
	switch at := claim.Annotations; {
	case differs(claim.Status.ImageID, class.Image.ID):
		return "ImageDrift", nil
	case at[v1alpha1.AnnotationSubnet] != "" && !slices.Contains(class.Subnets, at[v1alpha1.AnnotationSubnet]):
		return "SubnetDrift", nil
	case differs(at[v1alpha1.AnnotationSecurityGroups], strings.Join(class.SecurityGroups, ",")):
		return "SecurityGroupDrift", nil
	case at[v1alpha1.AnnotationHashVersion] == hashVersion && differs(at[v1alpha1.AnnotationHash], specHash(class.Spec)):
		return "NodeClassDrift", nil
	}
	return "", nil
}

// specHash covers what is baked into a node and is not compared by ID. Empty fields
// are left out, so that a release that adds a field changes no hash.
func specHash(spec v1alpha1.IBMNodeClassSpec) string {
	data, _ := json.Marshal(struct { // Plain data always encodes.
		APIServerEndpoint string `json:"apiServerEndpoint,omitempty"`
		UserData          string `json:"userData,omitempty"`
	}{spec.APIServerEndpoint, spec.UserData})
	return fmt.Sprintf("%x", sha256.Sum256(data))[:16]
}
