package join

import (
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
)

const (
	// registerWithin is how long the holder of a certificate has to register its Node, which takes a kubelet seconds.
	// After that the key is taken to be lost: a kubelet that restarts before it has stored its certificate makes a new one.
	registerWithin = 90 * time.Second
	// recheckHeldAfter is how often a request with another key is looked at meanwhile.
	recheckHeldAfter = 3 * time.Second
)

// reserveIdentity records on the claim which key gets the node's identity, and returns false while another key has it.
// The write fails if the claim has changed, so two requests cannot both win.
func (a *Approver) reserveIdentity(ctx context.Context, claim *karpv1.NodeClaim, keyHash string) (bool, error) {
	holder, since, _ := strings.Cut(claim.Annotations[v1alpha1.AnnotationJoinKey], " ")
	if holder == keyHash {
		return true, nil
	}
	if heldAt, err := time.Parse(time.RFC3339, since); err == nil && a.Clock.Since(heldAt) < registerWithin {
		return false, nil
	}
	_, err := cloud.Change(ctx, a.Client, claim, func(changed *karpv1.NodeClaim) {
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, v1alpha1.AnnotationJoinKey, keyHash+" "+a.Clock.Now().UTC().Format(time.RFC3339))
	})
	return err == nil, err
}
