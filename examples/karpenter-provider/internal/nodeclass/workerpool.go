package nodeclass

import (
	"context"
	"errors"
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

func (r *resolution) resolveWorkerPool(ctx context.Context) (report joinery.Report, _ error) {
	if r.Spec.Mode() != v1alpha1.BootstrapIKS {
		return nil, nil
	}
	// The spec may have the cluster's name, and provider IDs always have its ID.
	var pools []ibmcloud.WorkerPool
	cluster, err := r.ibm.ClusterID(ctx, r.Spec.IKSClusterID)
	if err == nil {
		pools, err = r.ibm.WorkerPools(ctx, cluster)
	}
	if errors.Is(err, ibmcloud.ErrNotFound) {
		report.AddError("nodeclass.not-found", "spec.iksClusterID", fmt.Sprintf("there is no IKS cluster %q", r.Spec.IKSClusterID), "see `ibmcloud ks cluster ls`")
		return report, nil
	} else if err != nil {
		return nil, err
	}
	const field = "spec.iksWorkerPoolID"
	wanted := r.Spec.IKSWorkerPoolID
	if wanted == "" && len(pools) == 1 {
		wanted = pools[0].ID
	}
	pool, ok := lookUp(&report, field, "worker pool", wanted, pools, func(p ibmcloud.WorkerPool) v1alpha1.Resource { return v1alpha1.Resource{ID: p.ID, Name: p.Name} })
	switch {
	case !ok:
	case len(pool.Zones) != 1:
		report.AddError("nodeclass.worker-pool", field, fmt.Sprintf("pool %s has %d zones, and a resize adds a worker in each", pool.Name, len(pool.Zones)),
			"use a pool with one zone, and a class for each zone")
	case r.Spec.Zone != "" && r.Spec.Zone != pool.Zones[0]:
		report.AddError("nodeclass.worker-pool", "spec.zone", fmt.Sprintf("pool %s is in %s", pool.Name, pool.Zones[0]), "leave spec.zone out")
	case pool.Autoscaled:
		report.AddError("nodeclass.worker-pool", field, "IBM's cluster autoscaler resizes pool "+pool.Name+" too", "switch it off for this pool")
	default:
		r.WorkerPool, r.Zones, r.NoSpot = &pool, pool.Zones, true
		r.Bootstrap.ProviderIDPrefix = ibmcloud.ProviderIDPrefix("", r.VPC.Account, pool.Cluster, r.Spec.Region)
	}
	return report, nil
}
