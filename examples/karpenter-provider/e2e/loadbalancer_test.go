package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func TestNodesJoinTheirPoolsAndLeaveBeforeTheyAreDeleted(t *testing.T) {
	// The first node will get this address, so this member looks just like one of ours.
	theirs := ibmsim.Member{ID: "theirs", Target: "10.243.0.4", Port: 80, Weight: 7}
	account := ibmsim.DefaultAccount()
	account.LoadBalancers = []ibmsim.LoadBalancer{
		{ID: "alb", Name: "front", Pools: []ibmsim.Pool{{ID: "own", Name: "web", Weighted: true}, {ID: "shared", Name: "legacy", Members: []ibmsim.Member{theirs}}}},
		{ID: "nlb", Network: true, Pools: []ibmsim.Pool{{ID: "tcp", Name: "tcp"}, {ID: "kept", Name: "kept"}}},
	}
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account, Variants: ibmsim.Variants{RefuseStrayWeight: true}}})
	w.applyReady("default", minimalSpec+`, instanceProfile: cx2-2x4, loadBalancerIntegration: {enabled: true, registrationTimeout: 120, targetGroups: [
  {loadBalancerID: front, poolName: web, port: 8080, weight: 30}, {loadBalancerID: alb, poolName: legacy, port: 80, weight: 50}, {loadBalancerID: nlb, poolName: tcp, port: 443}]}`)
	assert.Contains(t, w.class("default").StatusConditions().Get(v1alpha1.ConditionLoadBalancersReady).Message, "nodeclass.weight-unused")
	size := func(pools ...string) (n int) {
		for _, pool := range pools {
			n += len(w.Cloud.Members(pool))
		}
		return n
	}

	w.Cloud.HoldLoadBalancer("alb", time.Hour)
	w.apply(pool("web", "default"), pods("web", 3))
	w.until("the network load balancer has the instances", func() bool { return size("tcp") == 3 })
	assert.True(t, slices.ContainsFunc(w.Cloud.Instances(), func(i ibmsim.Instance) bool { return i.ID == w.Cloud.Members("tcp")[0].Target }))
	w.Clock.Advance(3 * time.Minute)
	w.until("the wait is reported", func() bool { return w.events("LoadBalancerRegistrationTimeout") != "" })

	w.Cloud.HoldLoadBalancer("alb", 0)
	w.until("the other pools are filled", func() bool { return size("own", "shared") == 6 })
	for _, member := range w.Cloud.Members("own") {
		assert.Equal(t, []int{8080, 30}, []int{member.Port, member.Weight})
	}
	assert.Positive(t, w.Cloud.Calls()["replace_load_balancer_pool_members"], "changes are batched")

	// A restart loses nothing, and a busy balancer holds the instances back. The clock is put back in step with the API server's.
	require.NoError(t, w.provider.Stop())
	w.Clock.Advance(-3 * time.Minute)
	w.Cloud.HoldLoadBalancer("alb", time.Hour)
	w.Cloud.HoldLoadBalancer("nlb", 0)
	w.startProvider()
	w.apply(pods("web", 0))
	for _, claim := range w.claims() {
		require.NoError(t, w.Admin.Delete(t.Context(), &claim))
	}
	w.until("the free balancer is left", func() bool { return size("tcp") == 0 })
	w.until("Karpenter has asked for the instances to go", func() bool { return len(w.nodes()) == 0 || w.terminating() == 3 })
	assert.Zero(t, w.Cloud.Calls()["delete_instance"])
	w.Cloud.HoldLoadBalancer("alb", 0)
	w.until("the instances are gone", func() bool { return len(w.Cloud.Instances())+len(w.claims()) == 0 })
	assert.Zero(t, size("own"))
	assert.Equal(t, []ibmsim.Member{theirs}, w.Cloud.Members("shared"))

	w.applyReady("default", minimalSpec+`, loadBalancerIntegration: {enabled: true, autoDeregister: false, targetGroups: [{loadBalancerID: nlb, poolName: kept, port: 443}]}`)
	w.apply(pods("web", 1))
	w.until("it has joined", func() bool { return size("kept") == 1 })
	w.apply(pods("web", 0))
	w.untilLater("the instance is gone", func() bool { return len(w.Cloud.Instances())+len(w.claims()) == 0 })
	assert.Equal(t, 1, size("kept"))
}

// terminating counts the claims whose instances Karpenter has asked the provider to delete.
func (w *world) terminating() (n int) {
	for _, claim := range w.claims() {
		if claim.StatusConditions().IsTrue("InstanceTerminating") {
			n++
		}
	}
	return n
}
