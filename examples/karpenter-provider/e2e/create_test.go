package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/launch"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

// claimFor is a claim that only the test knows, to hand to Create itself.
func claimFor(name, class string, profiles ...string) *karpv1.NodeClaim {
	return &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: metav1.Now(), Labels: map[string]string{karpv1.NodePoolLabelKey: "web"}},
		Spec: karpv1.NodeClaimSpec{
			NodeClassRef: &karpv1.NodeClassReference{Group: v1alpha1.Group, Kind: v1alpha1.Kind, Name: class},
			Requirements: []karpv1.NodeSelectorRequirementWithMinValues{
				{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: profiles},
				{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"amd64"}},
				{Key: karpv1.CapacityTypeLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{karpv1.CapacityTypeOnDemand}},
			},
		},
	}
}

// slowCluster times out on every read.
type slowCluster struct{ client.Client }

func (slowCluster) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return context.DeadlineExceeded
}

func TestClassThatCannotBeReadIsWorthARetryAndIsNoLackOfCapacity(t *testing.T) {
	_, err := (&launch.Launcher{Client: slowCluster{}}).Create(t.Context(), claimFor("a", "default", "bx2-2x8"))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.False(t, cloudprovider.IsInsufficientCapacityError(err) || cloudprovider.IsNodeClassNotReadyError(err))
}

func TestLaunchesThatFailEarlyCloseNothingAndTheNextSatisfiesItsOwnRequirements(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1) // The provider has taken over, and knows the class.
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	p := w.provider.Provider

	for i := range 50 { // More than may be in flight at once.
		_, err := p.Create(ctx, claimFor(fmt.Sprint("lost", i), "missing", "bx2-2x8"))
		require.True(t, cloudprovider.IsNodeClassNotReadyError(err), "%v", err)
		_, err = p.Create(ctx, claimFor(fmt.Sprint("unfit", i), "default", "no-such-profile"))
		require.True(t, cloudprovider.IsInsufficientCapacityError(err), "%v", err)
	}

	// Karpenter may hand over a copy from before the claim was launched, or ended.
	ended := w.claims()[0]
	stale := claimFor(ended.Name, "default", "bx2-2x8")
	again, err := p.Create(ctx, stale)
	require.NoError(t, err)
	assert.Equal(t, ended.Status.ProviderID, again.Status.ProviderID)
	for _, providerID := range []string{"kwok://foreign", "ibm:///eu-de/02b7_gone"} {
		bound := claimFor("bound", "default", "bx2-2x8")
		bound.Status.ProviderID = providerID
		_, err = p.Create(ctx, bound)
		require.True(t, cloudprovider.IsInsufficientCapacityError(err), "%v", err)
	}
	assert.Equal(t, 1, w.Cloud.InstancesCreated())
	require.NoError(t, w.Admin.Patch(ctx, &ended, client.RawPatch(types.JSONPatchType, []byte(`[{"op":"add","path":"/metadata/finalizers/-","value":"example.com/hold"}]`))))
	require.NoError(t, w.Admin.Delete(ctx, &ended))
	w.until("the provider has seen the deletion", func() bool { return w.Cloud.Calls()["delete_instance"] > 0 })
	_, err = p.Create(ctx, stale)
	require.ErrorContains(t, err, "deleted before its turn")

	claim := claimFor("good", "default", "bx2-2x8", "bx2-4x16")
	launched, err := p.Create(ctx, claim)
	require.NoError(t, err)
	assert.Subset(t, launched.Labels, map[string]string{
		corev1.LabelInstanceTypeStable: "bx2-2x8", corev1.LabelArchStable: "amd64", karpv1.CapacityTypeLabelKey: karpv1.CapacityTypeOnDemand,
	})
	assert.Regexp(t, "^eu-de-[123]$", launched.Labels[corev1.LabelTopologyZone])
	assert.NoError(t, scheduling.NewLabelRequirements(launched.Labels).Compatible(scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)))
}

func TestNeitherAFailedNorARemovedInstanceLeavesAVolumeOrAnAddress(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	free := func() (addresses int) {
		subnets, err := w.ibm().Subnets(t.Context(), ibmsim.DefaultAccount().VPCs[0].ID)
		require.NoError(t, err)
		for _, subnet := range subnets {
			addresses += subnet.AvailableIPs
		}
		return addresses
	}
	before := free()
	w.Cloud.SetSoldOut("cxf-2x4", "", true)
	w.applyReady("default", minimalSpec+", zone: eu-de-2, blockDeviceMappings: [{deviceName: scratch}]")
	w.apply(pool("web", "default", in(corev1.LabelInstanceTypeStable, "cxf-2x4", "cx2-2x4")), pods("web", 1))
	w.untilRunning(1)
	w.until("the failed instance is deleted", func() bool { return len(w.Cloud.Instances()) == 1 })
	require.Equal(t, 2, w.Cloud.InstancesCreated())
	assert.Len(t, w.Cloud.Volumes(), 2)
	assert.Equal(t, before-1, free())

	w.apply(pods("web", 0))
	w.untilLater("the other is gone too", func() bool { return len(w.Cloud.Instances()) == 0 })
	assert.Empty(t, w.Cloud.Volumes())
	assert.Equal(t, before, free())
}

func TestEachLaunchGetsAFreshTokenThatOutlastsASlowBootAndIsNoDrift(t *testing.T) {
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{PendingFor: time.Hour}})
	w.applyReady("default", minimalSpec+", instanceProfile: cx2-2x4")
	start := w.Clock.Now()
	w.apply(pool("web", "default"), pods("web", 2))
	w.until("both are launched", func() bool {
		claims := w.claims()
		return len(claims) == 2 && claims[0].Status.ProviderID != "" && claims[1].Status.ProviderID != ""
	})

	tokens := w.tokens()
	require.Len(t, tokens, 2)
	for _, token := range tokens {
		expiry, err := time.Parse(time.RFC3339, string(token.Data["expiration"]))
		require.NoError(t, err)
		assert.Greater(t, expiry.Sub(start), 50*time.Minute)
		assert.Contains(t, w.Cloud.Instances()[0].UserData+w.Cloud.Instances()[1].UserData, string(token.Data["token-id"])+"."+string(token.Data["token-secret"]))
	}
	for _, claim := range w.claims() {
		reason, err := w.provider.Provider.IsDrifted(t.Context(), &claim)
		require.NoError(t, err)
		assert.Empty(t, reason)
	}
}
