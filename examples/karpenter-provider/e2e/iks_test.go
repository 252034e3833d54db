package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

const iksSpec = "region: eu-de, vpc: eu-de-default-vpc, iksClusterID: c1, iksWorkerPoolID: "

func newIKSWorld(t *testing.T, variants ibmsim.Variants) *world {
	account := ibmsim.DefaultAccount()
	account.WorkerPools = []ibmsim.WorkerPool{
		{Cluster: "c1", ID: "c1-one", Name: "one", Flavor: "bx2.2x8", Zones: []string{"eu-de-2"}, Size: 1},
		{Cluster: "c1", ID: "c1-wide", Name: "wide", Flavor: "bx2.2x8", Zones: account.Zones},
	}
	return newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account, Variants: variants}})
}

func (w *world) workerIDs() (ids []string) {
	for _, worker := range w.Cloud.Workers() {
		ids = append(ids, worker.ID)
	}
	return ids
}

func TestIKSPoolGrowsAndLosesExactlyTheChosenWorker(t *testing.T) {
	for _, shrinks := range []bool{false, true} {
		t.Run(fmt.Sprint("a removal shrinks the pool: ", shrinks), func(t *testing.T) {
			w := newIKSWorld(t, ibmsim.Variants{PoolShrinksOnRemove: shrinks})
			w.apply(class("wide", iksSpec+"wide, bootstrapMode: iks-api"))
			assert.Contains(t, w.problem("wide", v1alpha1.ConditionWorkerPoolReady), "has 3 zones")
			w.applyReady("a", iksSpec+"one, bootstrapMode: iks")
			w.applyReady("b", iksSpec+"c1-one")
			original := w.workerIDs()[0]

			w.Cloud.Inject("resizeWorkerPool", ibmsim.FaultLostReply)
			w.apply(pool("a", "a"), pool("b", "b"), pods("a", 1), pods("b", 1))
			w.untilRunning(2)
			require.Len(t, w.workerIDs(), 3)
			assert.Zero(t, w.Cloud.InstancesCreated())
			w.until("both are listed, and not the worker that was there before", func() bool {
				listed, err := w.provider.Provider.List(t.Context())
				require.NoError(t, err)
				return len(listed) == 2
			})

			w.apply(pods("a", 0))
			w.untilLater("one claim is gone", func() bool { return len(w.claims()) == 1 })
			providerID := w.claims()[0].Status.ProviderID
			assert.Equal(t, []string{original, providerID[strings.LastIndex(providerID, "/")+1:]}, w.workerIDs())
			assert.Equal(t, 2, w.Cloud.WorkerPoolSize("c1-one"), "a rebalance would bring nothing back")
		})
	}
}

func TestIKSRestartNeitherDoublesNorLosesAWorker(t *testing.T) {
	w := newIKSWorld(t, ibmsim.Variants{ListLag: 2 * time.Minute})
	w.applyReady("default", iksSpec+"one")
	w.apply(pool("web", "default"), pods("web", 1))
	w.until("the pool is resized", func() bool { return len(w.workerIDs()) == 2 })
	require.NoError(t, w.provider.Stop())
	require.Empty(t, w.claims()[0].Status.ProviderID)
	resizes := w.Cloud.Calls()["resizeWorkerPool"]
	w.startProvider()
	w.until("the resize is repeated", func() bool { return w.Cloud.Calls()["resizeWorkerPool"] > resizes })
	w.Clock.Advance(2 * time.Minute)
	w.untilRunning(1)
	kept := w.workerIDs()
	assert.Len(t, kept, 2)

	// A claim that is deleted before its worker shows still takes the worker with it.
	w.apply(pool("brief", "default"), pods("brief", 1))
	w.until("the pool is resized again", func() bool { return len(w.workerIDs()) == 3 })
	w.apply(pods("brief", 0))
	for _, claim := range w.claims() {
		if claim.Status.ProviderID == "" {
			require.NoError(t, w.Admin.Delete(t.Context(), &claim))
		}
	}
	w.untilLater("its worker is gone", func() bool { return len(w.claims()) == 1 && len(w.workerIDs()) == 2 })
	assert.Equal(t, kept, w.workerIDs())
}

// newUsersPool has a pool of five workers that the user made, all of them Nodes, and a Ready class for it.
func newUsersPool(t *testing.T, cluster string) *world {
	account := ibmsim.DefaultAccount()
	account.WorkerPools = []ibmsim.WorkerPool{
		{Cluster: "c1", ClusterName: "shop", ID: "c1-one", Name: "one", Flavor: "bx2.2x8", Zones: []string{"eu-de-2"}, Size: 5},
	}
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account}})
	w.applyReady("default", strings.Replace(iksSpec, "c1", cluster, 1)+"one")
	w.until("the user's workers are Nodes", func() bool { return len(w.nodes()) == 5 })
	return w
}

func TestIKSWrongWorkerListsCostTheUserNoWorker(t *testing.T) {
	for name, wrong := range map[string]ibmsim.Override{
		"empty":     {Status: http.StatusOK, Body: "[]"},
		"not found": {Status: http.StatusNotFound, Body: `{"code": "G0004", "description": "The cluster could not be found."}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newUsersPool(t, "c1")
			users := w.workerIDs()
			wrong.Operations = []string{"getWorkers"}
			wrong.Times = 2
			w.Cloud.Override(wrong)
			w.apply(pool("web", "default"), pods("web", 1))
			w.untilLater("the pod runs", func() bool { return w.running() == 1 })
			require.Subset(t, w.workerIDs(), users)
			require.Len(t, w.workerIDs(), 6)

			wrong.Times = 1
			w.Cloud.Override(wrong)
			w.apply(pods("web", 0))
			w.untilLater("the claim is gone", func() bool { return len(w.claims()) == 0 })
			assert.Equal(t, users, w.workerIDs())
			assert.Equal(t, 5, w.Cloud.WorkerPoolSize("c1-one"))
		})
	}
}

func TestIKSClusterMayBeNamedAndItsNodesHaveIKSLabels(t *testing.T) {
	w := newUsersPool(t, "shop")
	selector := "nodeSelector: {node.kubernetes.io/instance-type: bx2.2x8, ibm-cloud.kubernetes.io/worker-pool-name: one, "
	w.apply(pool("web", "default"), strings.Replace(pods("web", 1), "nodeSelector: {", selector, 1))
	w.untilRunning(1)
	w.until("the claim has its provider ID", func() bool { return w.claims()[0].Status.ProviderID != "" })
	assert.Contains(t, w.claims()[0].Status.ProviderID, "///c1/")
	assert.Equal(t, map[string]int{"bx2.2x8": 6}, w.count("node.kubernetes.io/instance-type"))
}

func TestIKSWorkerThatFailsEndsItsClaimAndPausesItsClass(t *testing.T) {
	w := newUsersPool(t, "c1")
	users := w.workerIDs()
	w.Cloud.FailNewWorkers("A VSI with this profile will put user over quota")
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRefused("default", "over quota")
	assert.Contains(t, w.events("WorkerFailed"), "provision_failed")
	w.apply(pods("web", 0))
	w.untilLater("the failed worker is removed", func() bool { return len(w.claims()) == 0 })
	assert.Equal(t, users, w.workerIDs())
}

func TestIKSWorkerThatTheUserAddsAfterARefusedResizeIsKept(t *testing.T) {
	w := newUsersPool(t, "c1")
	w.Cloud.Override(ibmsim.Override{
		Operations: []string{"resizeWorkerPool"},
		Status:     http.StatusForbidden,
		Body:       `{"code": "E0050", "description": "You may not resize."}`,
		Times:      1,
	})
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRefused("default", "You may not resize")
	w.apply(pods("web", 0))
	require.NoError(t, w.ibm().ResizeWorkerPool(t.Context(), "c1", "c1-one", 6))
	w.untilLater("the claim is gone", func() bool { return len(w.claims()) == 0 })
	assert.Zero(t, w.Cloud.Calls()["removeWorker"])
}
