// Package iks makes nodes by growing an IKS worker pool.
//
// A resize is absolute and names no worker. So a pool has one resize at a time, and the claim
// records the workers that existed before the call: whichever one appears beside them is the claim's.
package iks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

// Workers adds and removes the workers of claims. It is safe for concurrent use.
type Workers struct {
	Client client.Client
	// Live reads past the cache, which could hide a resize that was just recorded.
	Live    client.Reader
	Account *cloud.Account
	Clock   clock.Clock

	// mu orders this process's resizes. The claims order them across restarts.
	mu sync.Mutex
}

// launch is stored on the claim as JSON.
type launch struct {
	Region  string `json:"region"`
	Cluster string `json:"cluster"`
	Pool    string `json:"pool"`
	// Size is what the pool is resized to, and Before the workers that it had. Both go once Worker is known.
	Size   int      `json:"size,omitempty"`
	Before []string `json:"before,omitempty"`
	Worker string   `json:"worker,omitempty"`
}

func launchOf(claim *karpv1.NodeClaim) (l launch, ok bool) {
	ok = json.Unmarshal([]byte(claim.Annotations[v1alpha1.AnnotationIKSLaunch]), &l) == nil
	return l, ok
}

// Owns reports whether the claim's machine is an IKS worker.
func Owns(claim *karpv1.NodeClaim) bool { return claim.Annotations[v1alpha1.AnnotationIKSLaunch] != "" }

// Add grows the pool by one for the claim, and returns the new worker's ID. A repeat adds no second one.
func (w *Workers) Add(ctx context.Context, claim *karpv1.NodeClaim, region string, pool ibmcloud.WorkerPool) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	claim = claim.DeepCopy()
	if err := w.Live.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil {
		return "", err
	}
	l, recorded := launchOf(claim)
	if !recorded {
		l = launch{Region: region, Cluster: pool.Cluster, Pool: pool.ID, Size: 1}
		if other, err := w.resizing(ctx, l); err != nil || other != "" {
			return "", errors.Join(err, fmt.Errorf("worker pool %s is being resized for NodeClaim %s", pool.Name, other))
		}
		_, workers, err := w.list(ctx, l)
		if err != nil {
			return "", err
		}
		for _, worker := range workers {
			l.Before = append(l.Before, worker.ID)
		}
		l.Size += staying(workers)
		if err := w.save(ctx, claim, l); err != nil {
			return "", err
		}
	}
	// A worker takes a moment to show. Past a few looks, Karpenter's retry does the waiting.
	for look := 0; l.Worker == "" && look < 4; look++ {
		ibm, err := w.adopt(ctx, claim, &l)
		switch {
		case err != nil || l.Worker != "":
			return l.Worker, err
		case look == 0:
			if err := ibm.ResizeWorkerPool(ctx, l.Cluster, l.Pool, l.Size); err != nil {
				return "", err
			}
		default:
			w.Clock.Sleep(time.Second)
		}
	}
	if l.Worker == "" {
		return "", fmt.Errorf("the new worker of pool %s does not show yet", pool.Name)
	}
	return l.Worker, nil
}

// adopt records the worker that has appeared since the launch began, if one has.
func (w *Workers) adopt(ctx context.Context, claim *karpv1.NodeClaim, l *launch) (*ibmcloud.Client, error) {
	ibm, workers, err := w.list(ctx, *l)
	i := slices.IndexFunc(workers, func(worker ibmcloud.Worker) bool { return !worker.Leaving() && !slices.Contains(l.Before, worker.ID) })
	if err != nil || i < 0 {
		return ibm, err
	}
	*l = launch{Region: l.Region, Cluster: l.Cluster, Pool: l.Pool, Worker: workers[i].ID}
	return ibm, w.save(ctx, claim, *l)
}

func (w *Workers) save(ctx context.Context, claim *karpv1.NodeClaim, l launch) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	changed, err := cloud.Change(ctx, w.Client, claim, func(c *karpv1.NodeClaim) {
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, v1alpha1.AnnotationIKSLaunch, string(data))
		// Karpenter never calls Delete for a claim without a provider ID.
		controllerutil.AddFinalizer(c, v1alpha1.Finalizer)
	})
	*claim = *changed
	return err
}

// resizing names the claim whose resize of the pool has no worker yet, if any.
func (w *Workers) resizing(ctx context.Context, pool launch) (string, error) {
	claims, err := cloud.Claims(ctx, w.Live)
	for _, claim := range claims {
		if l, ok := launchOf(claim); ok && l.Pool == pool.Pool && l.Worker == "" {
			return claim.Name, nil
		}
	}
	return "", err
}

func (w *Workers) list(ctx context.Context, l launch) (*ibmcloud.Client, []ibmcloud.Worker, error) {
	ibm, err := w.Account.Client(ctx, l.Region)
	if err != nil {
		return nil, nil, err
	}
	workers, err := ibm.Workers(ctx, l.Cluster, l.Pool)
	if errors.Is(err, ibmcloud.ErrNotFound) {
		err = nil // The pool is gone, and its workers with it.
	}
	return ibm, workers, err
}

func staying(workers []ibmcloud.Worker) int {
	return len(slices.DeleteFunc(slices.Clone(workers), ibmcloud.Worker.Leaving))
}

// Existing returns those of the claims whose workers exist, with one call for each pool.
func (w *Workers) Existing(ctx context.Context, claims []*karpv1.NodeClaim) ([]*karpv1.NodeClaim, error) {
	var existing []*karpv1.NodeClaim
	pools := map[string][]ibmcloud.Worker{}
	for _, claim := range claims {
		l, ok := launchOf(claim)
		if !ok || claim.Status.ProviderID == "" {
			continue
		}
		if _, listed := pools[l.Pool]; !listed {
			var err error
			if _, pools[l.Pool], err = w.list(ctx, l); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(pools[l.Pool], func(worker ibmcloud.Worker) bool { return worker.ID == l.Worker }) {
			existing = append(existing, claim)
		}
	}
	return existing, nil
}
