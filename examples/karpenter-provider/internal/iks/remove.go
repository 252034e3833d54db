package iks

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

// appearWithin is how long a deleted claim waits for the worker of a resize that was accepted.
const appearWithin = 10 * time.Minute

// Remove takes a step toward removing exactly the claim's worker, and reports whether it is gone.
func (w *Workers) Remove(ctx context.Context, claim *karpv1.NodeClaim) (gone bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	l, _ := launchOf(claim)
	return w.remove(ctx, l)
}

func (w *Workers) remove(ctx context.Context, l launch) (gone bool, err error) {
	// A removal between another claim's count and its resize would make that resize add two.
	if other, err := w.resizing(ctx, l); err != nil || other != "" {
		return false, err
	}
	ibm, workers, err := w.list(ctx, l)
	if err != nil {
		return false, err
	}
	i := slices.IndexFunc(workers, func(worker ibmcloud.Worker) bool { return worker.ID == l.Worker })
	if i >= 0 && !workers[i].Leaving() {
		return false, ibm.RemoveWorker(ctx, l.Cluster, l.Worker)
	}
	// If the pool's size still counts the worker, the next rebalance would bring one back.
	// A resize to the number that is there removes nobody.
	size, err := poolSize(ctx, ibm, l)
	if left := staying(workers); err == nil && size > left && size <= len(workers)+1 {
		if err = ibm.ResizeWorkerPool(ctx, l.Cluster, l.Pool, left); left == 0 && errors.Is(err, ibmcloud.ErrInvalid) {
			err = nil // IKS may not allow an empty pool.
		}
	}
	return i < 0 && err == nil, err
}

func poolSize(ctx context.Context, ibm *ibmcloud.Client, l launch) (int, error) {
	pools, err := ibm.WorkerPools(ctx, l.Cluster)
	if i := slices.IndexFunc(pools, func(p ibmcloud.WorkerPool) bool { return p.ID == l.Pool }); i >= 0 {
		return pools[i].Size, nil
	}
	if errors.Is(err, ibmcloud.ErrNotFound) {
		return 0, nil
	}
	return 0, err
}

// Pass lets deleted claims go, after removing the worker of any that never got a provider ID.
func (w *Workers) Pass(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, w.Client)
	for _, claim := range claims {
		if claim.DeletionTimestamp != nil && controllerutil.ContainsFinalizer(claim, v1alpha1.Finalizer) {
			err = errors.Join(err, client.IgnoreNotFound(w.settle(ctx, claim.DeepCopy())))
		}
	}
	return err
}

func (w *Workers) settle(ctx context.Context, claim *karpv1.NodeClaim) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.Live.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil {
		return err
	}
	if l, ok := launchOf(claim); ok && claim.Status.ProviderID == "" {
		if done, err := w.abandon(ctx, claim, l); err != nil || !done {
			return err
		}
	}
	_, err := cloud.Change(ctx, w.Client, claim, func(c *karpv1.NodeClaim) { controllerutil.RemoveFinalizer(c, v1alpha1.Finalizer) })
	return err
}

func (w *Workers) abandon(ctx context.Context, claim *karpv1.NodeClaim, l launch) (done bool, err error) {
	if l.Worker != "" {
		return w.remove(ctx, l)
	}
	ibm, err := w.adopt(ctx, claim, &l)
	if err != nil || l.Worker != "" {
		return false, err
	}
	size, err := poolSize(ctx, ibm, l)
	return size < l.Size || w.Clock.Since(claim.DeletionTimestamp.Time) > appearWithin, err
}
