package operator

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/joinery/joinery/ibmcloud/ledger"
)

// startLedger must run before this process takes the lease. If there is no ledger yet, the lease's last renewal
// is when a provider last ran in this copy of the cluster, so instances from before then are this copy's.
func startLedger(ctx context.Context, kube kubernetes.Interface, namespace string) (*ledger.Ledger, error) {
	var ownedBefore time.Time
	lease, err := kube.CoordinationV1().Leases(namespace).Get(ctx, LeaseName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
	case err != nil:
		return nil, fmt.Errorf("reading the lease: %w", err)
	case lease.Spec.RenewTime != nil:
		ownedBefore = lease.Spec.RenewTime.Time
	}
	launches := &ledger.Ledger{ConfigMaps: kube.CoreV1().ConfigMaps(namespace)}
	if err := launches.Start(ctx, ownedBefore); err != nil {
		// Launches work without it, and each class says that orphans cannot be collected.
		log.FromContext(ctx).Error(err, "launches cannot be recorded")
	}
	return launches, nil
}
