package nodeclass

import (
	"context"
	"errors"
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

// findWorkerPool returns nil for a class that is not for IKS.
func findWorkerPool(ctx context.Context, ibm *ibmcloud.Client, spec v1alpha1.IBMNodeClassSpec) (_ *ibmcloud.WorkerPool, report joinery.Report, _ error) {
	if spec.Mode() != v1alpha1.BootstrapIKS {
		return nil, nil, nil
	}
	// The spec may have the cluster's name, and provider IDs always have its ID.
	var pools []ibmcloud.WorkerPool
	cluster, err := ibm.ClusterID(ctx, spec.IKSClusterID)
	if err == nil {
		pools, err = ibm.WorkerPools(ctx, cluster)
	}
	if errors.Is(err, ibmcloud.ErrNotFound) {
		report.AddError("nodeclass.not-found", "spec.iksClusterID", fmt.Sprintf("there is no IKS cluster %q", spec.IKSClusterID), "see `ibmcloud ks cluster ls`")
		return nil, report, nil
	} else if err != nil {
		return nil, nil, err
	}
	const field = "spec.iksWorkerPoolID"
	wanted := spec.IKSWorkerPoolID
	if wanted == "" && len(pools) == 1 {
		wanted = pools[0].ID
	}
	pool, ok := lookUp(&report, field, "worker pool", wanted, pools, func(p ibmcloud.WorkerPool) v1alpha1.Resource { return v1alpha1.Resource{ID: p.ID, Name: p.Name} })
	switch {
	case !ok:
	case len(pool.Zones) != 1:
		report.AddError("nodeclass.worker-pool", field, fmt.Sprintf("pool %s has %d zones, and a resize adds a worker in each", pool.Name, len(pool.Zones)),
			"use a pool with one zone, and a class for each zone")
	case spec.Zone != "" && spec.Zone != pool.Zones[0]:
		report.AddError("nodeclass.worker-pool", "spec.zone", fmt.Sprintf("pool %s is in %s", pool.Name, pool.Zones[0]), "leave spec.zone out")
	case pool.Autoscaled:
		report.AddError("nodeclass.worker-pool", field, "IBM's cluster autoscaler resizes pool "+pool.Name+" too", "switch it off for this pool")
	default:
		return &pool, nil, nil
	}
	return nil, report, nil
}
