package join

import (
	"context"
	"path"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
)

const grantRules = "grant join.ControllerRules and join.TokenRules"

// CheckRights asks the API server about each right that a join depends on: the caller's to issue tokens and to run an
// [Approver], and a join token's.
func CheckRights(ctx context.Context, kube kubernetes.Interface) (joinery.Report, error) {
	own, err := checkOwnRights(ctx, kube)
	if err != nil {
		return nil, err
	}
	tokens, err := checkTokenRights(ctx, kube)
	if err != nil {
		return nil, err
	}
	return slices.Concat(own, tokens), nil
}

func checkOwnRights(ctx context.Context, kube kubernetes.Interface) (joinery.Report, error) {
	var missing []string
	for _, right := range slices.Concat(rightsIn(TokenRules(), metav1.NamespaceSystem), rightsIn(approverRules(), "")) {
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &right
		answer, err := kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if !answer.Status.Allowed {
			missing = append(missing, right.Verb+" "+path.Join(right.Resource, right.Subresource, right.Name))
		}
	}
	var report joinery.Report
	if len(missing) > 0 {
		report.AddError("nodeclass.bootstrap-rbac", "", "the controller may not "+strings.Join(missing, ", "), grantRules)
	}
	return report, nil
}

// rightsIn spells out rules that have one group and one resource each.
func rightsIn(rules []rbacv1.PolicyRule, namespace string) []authorizationv1.ResourceAttributes {
	var rights []authorizationv1.ResourceAttributes
	for _, rule := range rules {
		right := authorizationv1.ResourceAttributes{Namespace: namespace, Group: rule.APIGroups[0]}
		right.Resource, right.Subresource, _ = strings.Cut(rule.Resources[0], "/")
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, right.Verb = range rule.Verbs {
			for _, right.Name = range names {
				rights = append(rights, right)
			}
		}
	}
	return rights
}

func checkTokenRights(ctx context.Context, kube kubernetes.Interface) (joinery.Report, error) {
	var report joinery.Report
	mayAsk, err := tokenMayCreate(ctx, kube, "")
	if apierrors.IsForbidden(err) {
		report.AddWarning("nodeclass.bootstrap-rbac", "", "the controller may not ask what a join token can do", grantRules)
		return report, nil
	}
	if err != nil {
		return nil, err
	}
	if !mayAsk {
		report.AddError("nodeclass.bootstrap-rbac", "", "a join token may not ask for a certificate",
			"bind the group "+bootstrap.TokenGroup+" to the ClusterRole system:node-bootstrapper, as join.InstallNodeBindings does")
	}
	approvedUnseen, err := tokenMayCreate(ctx, kube, "nodeclient")
	if err != nil {
		return nil, err
	}
	if approvedUnseen {
		report.AddWarning("nodeclass.blanket-approval", "", "the cluster approves any node name for a join token, so a token is not limited to its node",
			"bind the nodeclient ClusterRole to kubeadm's own group, not to system:bootstrappers")
	}
	return report, nil
}

func tokenMayCreate(ctx context.Context, kube kubernetes.Interface, subresource string) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   "system:bootstrap:000000",
		Groups: []string{"system:authenticated", "system:bootstrappers", bootstrap.TokenGroup},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:        "create",
			Group:       certificatesv1.GroupName,
			Resource:    "certificatesigningrequests",
			Subresource: subresource,
		},
	}}
	answer, err := kube.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	return answer.Status.Allowed, nil
}
