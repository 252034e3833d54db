package join

import (
	"context"
	"net/netip"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
)

// reviewServing decides a serving certificate of one of our nodes, by the address that IBM gave its instance. Other nodes' are left alone.
func (a *Approver) reviewServing(ctx context.Context, csr *certificatesv1.CertificateSigningRequest, nodeName string) (reconcile.Result, error) {
	claim, err := a.claimOf(ctx, nodeName)
	if err != nil || claim == nil || len(csr.Status.Conditions) > 0 {
		return reconcile.Result{}, err
	}
	if cloud.InstanceID(claim) == "" {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	address, err := a.AddressOf(ctx, claim)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, a.decide(ctx, csr, "InstanceAddress", bootstrap.ReviewServingCSR(csr, bootstrap.ServingIdentity{NodeName: nodeName, Addresses: []netip.Addr{address}}))
}
