package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/internal/simnode"
)

func collectOften(o *operator.Options) { o.CollectInterval = 300 * time.Millisecond }

// newWorldWithNode has one running pod, on one node of the pool web and the class default.
func newWorldWithNode(t *testing.T, adjust ...func(*operator.Options)) *world {
	w := newWorld(t, sandbox.Options{}, adjust...)
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	return w
}

// erase removes an object as a restore from a backup does: no finalizer runs, and nothing that it owns goes.
func (w *world) erase(object client.Object) {
	w.t.Helper()
	ctx := w.t.Context()
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
	require.NoError(w.t, w.Admin.Patch(ctx, object, noFinalizers))
	require.NoError(w.t, client.IgnoreNotFound(w.Admin.Delete(ctx, object)))
}

// loseClaims stops the provider, and erases the NodePools and the NodeClaims.
func (w *world) loseClaims() {
	w.t.Helper()
	require.NoError(w.t, w.provider.Stop())
	noOwners := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"ownerReferences":null}}`))
	for _, node := range w.nodes() {
		require.NoError(w.t, w.Admin.Patch(w.t.Context(), &node, noOwners))
	}
	for _, claim := range w.claims() {
		w.erase(&claim)
	}
	require.NoError(w.t, w.Admin.DeleteAllOf(w.t.Context(), &karpv1.NodePool{}))
}

func (w *world) loseClaimsAndNodes() {
	w.t.Helper()
	w.loseClaims()
	for _, node := range w.nodes() {
		w.erase(&node)
	}
}

// letTimePass moves the clock on in ten steps, with a list of instances after each.
func (w *world) letTimePass(total time.Duration) {
	w.t.Helper()
	for range 10 {
		w.Clock.Advance(total / 10)
		lists := w.Cloud.Calls()["list_instances"]
		w.until("instances are listed", func() bool { return w.Cloud.Calls()["list_instances"] > lists })
	}
}

// says returns the message of a class's condition, whatever its status.
func (w *world) says(class, condition string) string {
	if found := w.class(class).StatusConditions().Get(condition); found != nil {
		return found.Message
	}
	return ""
}

func (w *world) instanceNames() []string {
	var names []string
	for _, machine := range w.Cloud.Instances() {
		names = append(names, machine.Name)
	}
	return names
}

func TestInstanceOfALiveNodeIsKeptUntilTheNodeIsRetired(t *testing.T) {
	w := newWorldWithNode(t, collectOften)
	w.loseClaims()
	w.startProvider()
	w.letTimePass(30 * time.Minute)
	require.Zero(t, w.Cloud.Calls()["delete_instance"])
	node := w.nodes()[0]
	assert.Contains(t, w.events("NodeClaimMissing"), "kubectl delete node "+node.Name)

	w.erase(&node)
	w.untilLater("the instance is collected", func() bool { return len(w.Cloud.Instances()) == 0 })
}

// newWorldWithUnregisteredNode has a stopped provider, and a Node as it is when its claim ends before Karpenter has matched the two.
func newWorldWithUnregisteredNode(t *testing.T) *world {
	w := newWorldWithNode(t, collectOften)
	w.loseClaims()
	w.apply(pods("web", 0))
	w.until("the pod has gone", func() bool { return w.running() == 0 })
	asJoined := `{"metadata": {"finalizers": null}, "spec": {"taints": [{"key": "karpenter.sh/unregistered", "effect": "NoExecute"}]}}`
	require.NoError(t, w.Admin.Patch(t.Context(), &w.nodes()[0], client.RawPatch(types.MergePatchType, []byte(asJoined))))
	return w
}

func TestNodeThatKarpenterNeverRegisteredIsCollected(t *testing.T) {
	w := newWorldWithUnregisteredNode(t)
	w.startProvider()
	w.untilLater("the instance and its Node are collected", func() bool { return len(w.Cloud.Instances())+len(w.nodes()) == 0 })
}

func TestUnregisteredNodeShowsThatAnInstanceMissingFromTheLedgerIsThisClusters(t *testing.T) {
	w := newWorldWithUnregisteredNode(t)
	require.NoError(t, w.Admin.DeleteAllOf(t.Context(), &corev1.ConfigMap{}, client.InNamespace(sandbox.Namespace)))
	w.startProvider()
	w.letTimePass(30 * time.Minute)
	assert.Equal(t, 1, w.Cloud.Calls()["delete_instance"])
}

func TestUnregisteredNodeIsKeptWhileItRunsAWorkload(t *testing.T) {
	w := newWorldWithUnregisteredNode(t)
	w.apply(strings.Replace(pods("web", 1), "nodeSelector:", "tolerations: [{operator: Exists}], nodeSelector:", 1))
	w.untilRunning(1)
	w.startProvider()
	w.letTimePass(30 * time.Minute)
	assert.Zero(t, w.Cloud.Calls()["delete_instance"])
}

func TestCloneLeavesAloneWhatTheOriginalLaunchedSinceTheBackup(t *testing.T) {
	w := newWorldWithNode(t, collectOften)
	ctx := t.Context()
	older := w.instanceNames()[0]
	var backup corev1.ConfigMapList
	require.NoError(t, w.Admin.List(ctx, &backup, client.InNamespace(sandbox.Namespace)))
	w.apply(pool("later", "default"), pods("later", 1))
	w.untilRunning(2)
	newer := slices.DeleteFunc(w.instanceNames(), func(name string) bool { return name == older })

	w.loseClaimsAndNodes()
	for _, saved := range backup.Items {
		saved.ResourceVersion = ""
		require.NoError(t, w.Admin.Update(ctx, &saved))
	}
	w.startProvider()
	w.letTimePass(30 * time.Minute)
	require.Equal(t, newer, w.instanceNames(), "only what this copy launched is collected")
	w.untilSays("default", v1alpha1.ConditionCleanupWorking, newer[0])
}

func TestOrphanIsCollectedWithoutTheRightToReadTagsOrVolumes(t *testing.T) {
	w := newWorldWithNode(t, collectOften)
	w.loseClaimsAndNodes()
	allow := w.Cloud.Override(ibmsim.Override{
		Operations: []string{"list_tags", "list_volumes"},
		Status:     http.StatusForbidden,
		Code:       "not_authorized",
		Message:    "the request is not authorized",
	})
	w.startProvider()
	w.untilLater("the instance is collected", func() bool { return len(w.Cloud.Instances()) == 0 })
	w.untilSays("default", v1alpha1.ConditionCleanupWorking, "volumes")
	assert.True(t, w.class("default").StatusConditions().Root().IsTrue(), "launches need neither right")

	allow()
	w.until("the condition clears", func() bool {
		return w.class("default").StatusConditions().IsTrue(v1alpha1.ConditionCleanupWorking)
	})
}

func TestLastClassOfAVPCWaitsForItsOrphanAcrossARestart(t *testing.T) {
	w := newWorldWithNode(t, collectOften)
	w.loseClaimsAndNodes()
	require.NoError(t, w.Admin.Delete(t.Context(), w.class("default")))
	w.startProvider()
	w.letTimePass(10 * time.Second)
	require.NotNil(t, w.class("default").DeletionTimestamp, "the orphan is too young to collect")

	require.NoError(t, w.provider.Stop())
	w.startProvider()
	w.untilLater("the class is gone", func() bool {
		return apierrors.IsNotFound(w.Admin.Get(t.Context(), client.ObjectKey{Name: "default"}, &v1alpha1.IBMNodeClass{}))
	})
	assert.Equal(t, 1, w.Cloud.Calls()["delete_instance"])
}

func TestLiveNodeSurvivesRepliesThatDenyItsInstance(t *testing.T) {
	w := newWorldWithNode(t, collectOften)
	claim := w.claims()[0]
	w.Cloud.Override(ibmsim.Override{
		Operations: []string{"list_instances"},
		Status:     http.StatusOK,
		Body:       `{"instances": [], "limit": 100, "total_count": 0}`,
	})
	w.Cloud.Override(ibmsim.Override{Operations: []string{"get_instance"}, Status: http.StatusNotFound, Code: "not_found"})
	w.letTimePass(10 * time.Minute)

	require.NoError(t, w.Admin.Get(t.Context(), client.ObjectKeyFromObject(&claim), &claim))
	assert.Nil(t, claim.DeletionTimestamp)
	listed, err := w.provider.Provider.List(t.Context())
	require.NoError(t, err)
	assert.Len(t, listed, 1, "Karpenter ends a claim that is not listed")
}

func TestOneVPCsOutageStopsNothingInAnother(t *testing.T) {
	account := ibmsim.DefaultAccount()
	other := account.VPCs[0]
	other.ID = "r010-00000000-0000-4000-8000-0000000000ff"
	other.Name = "other-vpc"
	account.VPCs = append(account.VPCs, other)
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account}}, collectOften)
	w.applyReady("default", minimalSpec)
	w.apply(class("other", strings.Replace(minimalSpec, "eu-de-default-vpc", other.Name, 1)))
	w.until("the other VPC is known", func() bool { return w.class("other").Status.VPC != nil })
	w.Cloud.Override(ibmsim.Override{
		Operations: []string{"list_instances"},
		Containing: other.ID,
		Status:     http.StatusServiceUnavailable,
		Code:       "service_unavailable",
		Message:    "try again later",
	})
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)

	first := w.Cloud.Instances()[0]
	w.Cloud.StopInstance(first.ID, "stopped_by_preemption")
	w.untilLater("the stopped instance is replaced", func() bool { return !slices.Contains(w.instanceNames(), first.Name) })
	w.untilSays("other", v1alpha1.ConditionCleanupWorking, "try again later")
	assert.Equal(t, metav1.ConditionTrue, w.class("default").StatusConditions().Get(v1alpha1.ConditionCleanupWorking).Status)
}

func TestOrphanOfAReleaseWithoutALedgerIsStillCollected(t *testing.T) {
	w := newWorldWithNode(t, collectOften)
	w.loseClaimsAndNodes()
	require.NoError(t, w.Admin.DeleteAllOf(t.Context(), &corev1.ConfigMap{}, client.InNamespace(sandbox.Namespace)))
	lastLed := w.Clock.Now().Add(time.Second).UTC().Format(metav1.RFC3339Micro)
	w.apply("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: " + operator.LeaseName +
		", namespace: karpenter}, spec: {renewTime: '" + lastLed + "'}}")
	w.startProvider()
	w.untilLater("the instance is collected", func() bool { return len(w.Cloud.Instances()) == 0 })
}

// Kubernetes deletes a Node whose owner is gone, and Karpenter then drains it as far as its pods allow.
func TestNodeThatLosesItsOwnerKeepsItsInstanceWhileAPodMustNotBeDisrupted(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, collectOften)
	w.applyReady("default", minimalSpec)
	const protected = "template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}, "
	w.apply(pool("web", "default"), strings.Replace(pods("web", 1), "template: {metadata: {", protected, 1))
	w.untilRunning(1)
	require.NoError(t, w.provider.Stop())
	w.erase(&w.claims()[0])
	require.NoError(t, w.Admin.DeleteAllOf(t.Context(), &karpv1.NodePool{}))
	w.until("the Node is being deleted", func() bool { return w.nodes()[0].DeletionTimestamp != nil })

	w.startProvider()
	w.letTimePass(30 * time.Minute)
	assert.Zero(t, w.Cloud.Calls()["delete_instance"])
	assert.Contains(t, w.events("NodeClaimMissing"), "is being drained")
}

func TestOneListThatSaysStoppedAndOneNotFoundEndNoClaim(t *testing.T) {
	w := newWorldWithNode(t)
	machine := w.Cloud.Instances()[0]
	w.Cloud.Override(ibmsim.Override{
		Operations: []string{"list_instances"},
		Status:     http.StatusOK,
		Body:       `{"instances": [{"id": "` + machine.ID + `", "name": "` + machine.Name + `", "status": "stopped"}]}`,
		Times:      3,
	})
	w.Cloud.Override(ibmsim.Override{Operations: []string{"get_instance"}, Status: http.StatusNotFound, Code: "not_found"})
	w.letTimePass(10 * time.Minute)
	require.Positive(t, w.Cloud.Calls()["get_instance"])
	assert.Empty(t, w.events("InstanceInterrupted"))
}

func TestDeletedClassSaysWhatItWaitsForAndGoesThoughListsAreForbidden(t *testing.T) {
	w := newWorldWithNode(t)
	require.NoError(t, w.Admin.Delete(t.Context(), w.class("default")))
	w.untilRefused("default", "waits for its NodeClaims")
	w.apply(class("keeps-the-vpc", minimalSpec), pods("web", 0))
	w.until("the other class has the VPC", func() bool { return w.class("keeps-the-vpc").Status.VPC != nil })
	require.NoError(t, w.Admin.Delete(t.Context(), &w.claims()[0]))
	w.untilLater("the claim is gone", func() bool { return len(w.claims()) == 0 })

	w.Cloud.Override(ibmsim.Override{Operations: []string{"list_instances"}, Status: http.StatusForbidden, Code: "not_authorized"})
	require.NoError(t, w.Admin.Delete(t.Context(), w.class("keeps-the-vpc")))
	w.until("both classes are gone", func() bool {
		var classes v1alpha1.IBMNodeClassList
		require.NoError(t, w.Admin.List(t.Context(), &classes))
		return len(classes.Items) == 0
	})
}

// overwriteProviderID gives the only claim an ID that no instance has, and deletes the claim.
func (w *world) overwriteProviderID() {
	w.t.Helper()
	claim := w.claims()[0]
	foreignID := client.RawPatch(types.MergePatchType, []byte(`{"status":{"providerID":"other:///zone/i-0123"}}`))
	require.NoError(w.t, w.Admin.Status().Patch(w.t.Context(), &claim, foreignID))
	require.NoError(w.t, w.Admin.Delete(w.t.Context(), &claim))
	isGone := func() bool {
		return apierrors.IsNotFound(w.Admin.Get(w.t.Context(), client.ObjectKeyFromObject(&claim), &claim))
	}
	w.until("the provider is asked to delete", func() bool {
		return isGone() || claim.StatusConditions().IsTrue(karpv1.ConditionTypeInstanceTerminating)
	})
	w.untilLater("the claim is gone", isGone)
}

// Left to the collector, the machine could join first, and would then be kept for its live Node.
func TestBootingInstanceGoesWithAClaimThatLostItsProviderID(t *testing.T) {
	w := newWorld(t, sandbox.Options{
		Cloud:      ibmsim.Options{Variants: ibmsim.Variants{ListLag: 20 * time.Second}},
		BeforeBoot: func(m *simnode.Machine) { m.BootTime = time.Hour },
	})
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.until("the claim is launched", func() bool { return len(w.claims()) == 1 && w.claims()[0].Status.ProviderID != "" })
	w.apply(pods("web", 0))
	w.overwriteProviderID()
	assert.Empty(t, w.Cloud.Instances())
}

func TestUndrainedNodeOutlivesAClaimThatLostItsProviderID(t *testing.T) {
	w := newWorldWithNode(t)
	node := w.nodes()[0]
	noOwners := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"ownerReferences":null}}`))
	require.NoError(t, w.Admin.Patch(t.Context(), &node, noOwners))
	w.overwriteProviderID()
	assert.Zero(t, w.Cloud.Calls()["delete_instance"])
}
