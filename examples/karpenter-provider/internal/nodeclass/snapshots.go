package nodeclass

import (
	"context"
	"sync"
	"time"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/network"
)

const (
	// Reading a VPC lists all its instances, so a snapshot is kept for longer the more pages that took.
	instancesPerPage = 100
	keepPerPage      = time.Minute
	keepAtMost       = 5 * time.Minute
)

// snapshots has the last read of each VPC's network. The zero value is ready, and it is safe for concurrent use.
type snapshots struct {
	mu    sync.Mutex
	byVPC map[string]keptNetwork
}

type keptNetwork struct {
	network.Network
	warnings  joinery.Report
	keepUntil time.Time
}

// readNetwork reuses a large VPC's snapshot, but never for a class that is new, changed or waiting for a fix.
func (r *resolution) readNetwork(ctx context.Context) (keptNetwork, error) {
	last, now := r.class.StatusConditions().Get(v1alpha1.ConditionNetworkReady), r.Clock.Now()
	r.networks.mu.Lock()
	kept := r.networks.byVPC[r.VPC.ID]
	r.networks.mu.Unlock()
	if last.IsTrue() && last.ObservedGeneration == r.class.Generation && now.Before(kept.keepUntil) {
		return kept, nil
	}

	fresh, warnings, err := r.ibm.Network(ctx, r.VPC.ID)
	if err != nil {
		return keptNetwork{}, err
	}
	kept = keptNetwork{fresh, warnings, now.Add(min(keepAtMost, time.Duration(len(fresh.Interfaces)/instancesPerPage)*keepPerPage))}
	r.networks.mu.Lock()
	defer r.networks.mu.Unlock()
	if r.networks.byVPC == nil {
		r.networks.byVPC = map[string]keptNetwork{}
	}
	r.networks.byVPC[r.VPC.ID] = kept
	return kept, nil
}
