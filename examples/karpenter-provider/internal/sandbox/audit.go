package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

// Duplicates returns the names that more than one instance has ever had. A name is one claim's.
func (s *Sandbox) Duplicates() (names []string) {
	seen := map[string]bool{}
	for _, instance := range s.Cloud.History() {
		if seen[instance.Name] {
			names = append(names, instance.Name)
		}
		seen[instance.Name] = true
	}
	return names
}

// Leftovers names all that exists of the owner's nodes, in the cloud and in the cluster, but for volumes that were meant to be kept.
func (s *Sandbox) Leftovers(ctx context.Context, owner ibmcloud.Owner) (left []string, _ error) {
	for _, instance := range s.Cloud.Instances() {
		if owner.Named(instance.Name) {
			left = append(left, fmt.Sprintf("instance %s (%s)", instance.Name, instance.Status))
		}
	}
	for _, volume := range s.Cloud.Volumes() {
		if slices.Contains(volume.Tags, owner.Tag()) {
			left = append(left, "volume "+volume.ID)
		}
	}
	var (
		claims karpv1.NodeClaimList
		nodes  corev1.NodeList
		tokens corev1.SecretList
	)
	for list, selector := range map[client.ObjectList]client.MatchingFields{&claims: {}, &nodes: {}, &tokens: {"type": string(corev1.SecretTypeBootstrapToken)}} {
		if err := s.Admin.List(ctx, list, selector, client.Limit(10)); err != nil {
			return nil, err
		}
	}
	for _, claim := range claims.Items {
		left = append(left, "claim "+claim.Name)
	}
	for _, node := range nodes.Items {
		// An IKS pool may have workers of the user's own.
		if node.Labels[v1alpha1.LabelWorkerPoolID] == "" || node.Labels[karpv1.NodePoolLabelKey] != "" {
			left = append(left, "node "+node.Name)
		}
	}
	for _, token := range tokens.Items {
		left = append(left, "token "+strings.TrimPrefix(token.Name, "bootstrap-token-"))
	}
	return left, nil
}
