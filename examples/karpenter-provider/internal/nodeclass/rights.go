package nodeclass

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
)

// checkJoinRights asks the API server about each right that a join depends on.
func (r *resolution) checkJoinRights(ctx context.Context) (report joinery.Report, _ error) {
	const certificates, fix = "certificates.k8s.io", "apply the chart's RBAC"
	reviews := r.Kube.AuthorizationV1()
	for _, right := range []struct {
		what       string
		attributes authorizationv1.ResourceAttributes
	}{
		{"create join tokens", authorizationv1.ResourceAttributes{Verb: "create", Resource: "secrets", Namespace: metav1.NamespaceSystem}},
		{"approve certificates", authorizationv1.ResourceAttributes{Verb: "approve", Group: certificates, Resource: "signers", Name: "kubernetes.io/kube-apiserver-client-kubelet"}},
	} {
		answer, err := reviews.SelfSubjectAccessReviews().Create(ctx,
			&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right.attributes}}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if !answer.Status.Allowed {
			report.AddError("nodeclass.bootstrap-rbac", "", "the provider may not "+right.what, fix)
		}
	}

	for _, subresource := range []string{"", "nodeclient"} {
		answer, err := reviews.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:bootstrap:000000", Groups: []string{"system:authenticated", "system:bootstrappers", bootstrap.TokenGroup},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "create", Group: certificates, Resource: "certificatesigningrequests", Subresource: subresource},
		}}, metav1.CreateOptions{})
		switch {
		case apierrors.IsForbidden(err):
			report.AddWarning("nodeclass.bootstrap-rbac", "", "the provider may not ask what a join token can do", fix)
			return waive(r.class, report), nil
		case err != nil:
			return nil, err
		case subresource == "" && !answer.Status.Allowed:
			report.AddError("nodeclass.bootstrap-rbac", "", "a join token may not ask for a certificate",
				"bind the group "+bootstrap.TokenGroup+" to the ClusterRole system:node-bootstrapper, as the chart does")
		case subresource != "" && answer.Status.Allowed:
			report.AddWarning("nodeclass.blanket-approval", "", "the cluster approves any node name for a join token, so a token is not limited to its node",
				"bind the nodeclient ClusterRole to kubeadm's own group, not to system:bootstrappers")
		}
	}
	return waive(r.class, report), nil
}
