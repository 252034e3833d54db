// Package join approves the certificate of each node that the provider launched, and deletes its token once it has joined.
package join

import (
	"context"
	"errors"
	"fmt"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/provider"
	"github.com/joinery/joinery/ibmcloud"
)

const indexNodeName = "joiningNode"

// Approver decides the certificate requests that were made with this provider's tokens.
type Approver struct {
	Client client.Client
	Tokens bootstrap.TokenSecrets
	Owner  ibmcloud.Owner
}

// Register adds the controller to the manager. A request is looked at again when its Node appears.
func (a *Approver) Register(ctx context.Context, m manager.Manager) error {
	if err := m.GetFieldIndexer().IndexField(ctx, &certificatesv1.CertificateSigningRequest{}, indexNodeName, func(object client.Object) []string {
		if csr, ok := object.(*certificatesv1.CertificateSigningRequest); ok {
			joiner, _ := bootstrap.ReviewCSR(csr)
			return []string{joiner.NodeName}
		}
		return nil
	}); err != nil {
		return err
	}
	onlyNew := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }, DeleteFunc: func(event.DeleteEvent) bool { return false }}
	return builder.ControllerManagedBy(m).Named("join").
		For(&certificatesv1.CertificateSigningRequest{}).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(a.requestsOf), builder.WithPredicates(onlyNew)).
		WithOptions(controller.Options{MaxConcurrentReconciles: 10}).
		Complete(reconcile.AsReconciler(m.GetClient(), a))
}

func (a *Approver) requestsOf(ctx context.Context, node client.Object) (requests []reconcile.Request) {
	var list certificatesv1.CertificateSigningRequestList
	if err := a.Client.List(ctx, &list, client.MatchingFields{indexNodeName: node.GetName()}); err != nil {
		log.FromContext(ctx).Error(err, "finding a node's certificate requests")
	}
	for _, csr := range list.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: csr.Name}})
	}
	return requests
}

// Reconcile handles one request.
func (a *Approver) Reconcile(ctx context.Context, csr *certificatesv1.CertificateSigningRequest) (reconcile.Result, error) {
	joiner, objection := bootstrap.ReviewCSR(csr)
	if errors.Is(objection, bootstrap.ErrNotOurToken) || !a.Owner.Named(joiner.NodeName) {
		return reconcile.Result{}, nil // Another controller may use package bootstrap too.
	}
	err := a.Client.Get(ctx, client.ObjectKey{Name: joiner.NodeName}, &corev1.Node{})
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if joined := err == nil; joined {
		if err := bootstrap.RevokeToken(ctx, a.Tokens, joiner.TokenID); err != nil {
			return reconcile.Result{}, err
		}
		objection = fmt.Errorf("node %s has already joined", joiner.NodeName)
	}
	if len(csr.Status.Conditions) > 0 {
		return reconcile.Result{}, nil
	}

	var claims karpv1.NodeClaimList
	if err := a.Client.List(ctx, &claims, client.MatchingFields{provider.IndexInstanceName: joiner.NodeName}); err != nil {
		return reconcile.Result{}, err
	}
	if objection == nil && !slices.ContainsFunc(claims.Items, func(c karpv1.NodeClaim) bool { return c.DeletionTimestamp == nil }) {
		objection = fmt.Errorf("no NodeClaim is waiting for node %s", joiner.NodeName)
	}
	return reconcile.Result{}, a.decide(ctx, csr, objection)
}

func (a *Approver) decide(ctx context.Context, csr *certificatesv1.CertificateSigningRequest, objection error) error {
	decision := certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "JoinToken", Message: "the token was issued for this node",
	}
	if objection != nil {
		decision.Type, decision.Message = certificatesv1.CertificateDenied, objection.Error()
		log.FromContext(ctx).Info("denying a certificate", "cause", objection.Error())
	}
	csr.Status.Conditions = append(csr.Status.Conditions, decision)
	return client.IgnoreNotFound(a.Client.SubResource("approval").Update(ctx, csr))
}
