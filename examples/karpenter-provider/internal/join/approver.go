// Package join sees each launched node through to Ready: it approves the node's certificates,
// deletes its token, holds workloads back until the CNI works, and says how far a node that never joins got.
package join

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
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
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

const indexNodeName = "joiningNode"

// Approver decides the certificate requests of this provider's nodes.
type Approver struct {
	Client client.Client
	Tokens bootstrap.TokenSecrets
	Owner  ibmcloud.Owner
	Clock  clock.PassiveClock
	// AddressOf returns the address that IBM gave a claim's instance.
	AddressOf func(context.Context, *karpv1.NodeClaim) (netip.Addr, error)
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
	if nodeName, ok := bootstrap.ServingRequester(csr); ok {
		return a.reviewServing(ctx, csr, nodeName)
	}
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

	claim, err := a.claimOf(ctx, joiner.NodeName)
	if err != nil {
		return reconcile.Result{}, err
	}
	if objection == nil && claim == nil {
		objection = fmt.Errorf("no NodeClaim is waiting for node %s", joiner.NodeName)
	}
	if objection == nil {
		reserved, err := a.reserveIdentity(ctx, claim, joiner.KeyHash)
		switch {
		case apierrors.IsConflict(err):
			return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
		case err != nil:
			return reconcile.Result{}, err
		case !reserved:
			return reconcile.Result{RequeueAfter: recheckHeldAfter}, nil
		}
	}
	return reconcile.Result{}, a.decide(ctx, csr, "JoinToken", objection)
}

// claimOf returns the live claim whose node has the name, or nil.
func (a *Approver) claimOf(ctx context.Context, nodeName string) (claim *karpv1.NodeClaim, err error) {
	var claims karpv1.NodeClaimList
	err = a.Client.List(ctx, &claims, client.MatchingFields{cloud.IndexInstanceName: nodeName})
	if i := slices.IndexFunc(claims.Items, func(c karpv1.NodeClaim) bool { return c.DeletionTimestamp == nil }); i >= 0 {
		claim = &claims.Items[i]
	}
	return claim, err
}

func (a *Approver) decide(ctx context.Context, csr *certificatesv1.CertificateSigningRequest, reason string, objection error) error {
	decision := certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: reason, Message: "the request is this node's own",
	}
	if objection != nil {
		decision.Type, decision.Message = certificatesv1.CertificateDenied, objection.Error()
		log.FromContext(ctx).Info("denying a certificate", "cause", objection.Error())
	}
	csr.Status.Conditions = append(csr.Status.Conditions, decision)
	return client.IgnoreNotFound(a.Client.SubResource("approval").Update(ctx, csr))
}
