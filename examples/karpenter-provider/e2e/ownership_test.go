package e2e

import (
	"slices"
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

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/provider"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func TestOnlyThisClustersInstancesAreListedOrCollected(t *testing.T) {
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{MaxPageSize: 2}}, func(o *operator.Options) { o.CollectInterval, o.WatchInterval = time.Hour, time.Hour })
	ctx, p, subnet := t.Context(), w.provider.Provider, ibmsim.DefaultAccount().Subnets[0]
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	claim := w.claims()[0]
	w.Cloud.RenameInstance(w.Cloud.Instances()[0].ID, "renamed")

	const neighbour ibmcloud.Owner = "another cluster"
	orphans := []string{p.Owner.InstanceName("web", "lost"), p.Owner.InstanceName("web", "also lost")}
	disputed := w.createByHand(p.Owner.InstanceName("web", "disputed"), subnet)
	for _, name := range append(orphans, "karpenter-trial", neighbour.InstanceName("web", "theirs")) {
		w.createByHand(name, subnet)
	}
	_, err := w.ibm().AttachTags(ctx, []string{disputed.CRN}, []string{neighbour.Tag()})
	require.NoError(t, err)

	listed, err := p.List(ctx)
	require.NoError(t, err)
	var names []string
	for _, c := range listed {
		names = append(names, c.Name)
	}
	assert.ElementsMatch(t, append(orphans, "renamed", disputed.Name), names)
	got, err := p.Get(ctx, claim.Status.ProviderID)
	require.NoError(t, err)
	assert.Equal(t, "renamed", got.Name)

	deleted := func() int { return w.Cloud.Calls()["delete_instance"] }
	collect := func(dryRun bool, limit int) error {
		return (&provider.Collector{Provider: p, Live: w.Admin, DryRun: dryRun, Limit: limit}).Pass(ctx)
	}
	require.NoError(t, collect(false, 9))
	assert.Zero(t, deleted(), "they are too young")
	w.Clock.Advance(3 * time.Minute)
	require.NoError(t, collect(true, 9))
	assert.Zero(t, deleted(), "it is a dry run")

	failSecondPage := func() {
		w.Cloud.Inject("list_instances", append([]ibmsim.Fault{ibmsim.FaultNone}, slices.Repeat([]ibmsim.Fault{ibmsim.FaultServerError}, 6)...)...)
	}
	failSecondPage()
	_, err = p.List(ctx)
	require.Error(t, err)
	failSecondPage()
	require.Error(t, collect(false, 9))
	assert.Zero(t, deleted(), "the list was not whole")

	require.NoError(t, collect(false, 1))
	assert.Equal(t, 1, deleted(), "the limit is one")
	require.NoError(t, collect(false, 9))
	w.Clock.Advance(time.Minute)
	names = nil
	for _, instance := range w.Cloud.Instances() {
		names = append(names, instance.Name)
	}
	assert.ElementsMatch(t, []string{"renamed", disputed.Name, "karpenter-trial", neighbour.InstanceName("web", "theirs")}, names)

	for name, instance := range map[string]string{orphans[0]: "gone", disputed.Name: disputed.ID, neighbour.InstanceName("web", "lost"): "gone"} {
		require.NoError(t, w.Admin.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: "ibm:///eu-de/" + instance}}))
	}
	w.until("only our Node without an instance is collected", func() bool {
		require.NoError(t, (&provider.Collector{Provider: p}).CollectNodes(ctx))
		return len(w.nodes()) == 3
	})
	assert.False(t, slices.ContainsFunc(w.nodes(), func(n corev1.Node) bool { return n.Name == orphans[0] }))

	for _, providerID := range []string{"kwok://foreign", "ibm:///eu-de/02b7_gone"} {
		_, err = p.Get(ctx, providerID)
		assert.True(t, cloudprovider.IsNodeClaimNotFoundError(err), "%v", err)
		assert.True(t, cloudprovider.IsNodeClaimNotFoundError(p.Delete(ctx, &karpv1.NodeClaim{Status: karpv1.NodeClaimStatus{ProviderID: providerID}})))
	}
}

func TestOrphanIsCollectedThoughItsVPCsLastClassHasGone(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, func(o *operator.Options) { o.CollectInterval = time.Hour })
	ctx, p := t.Context(), w.provider.Provider
	collector := &provider.Collector{Provider: p, Live: w.Admin, Limit: 9}
	w.applyReady("default", minimalSpec)
	w.createByHand(p.Owner.InstanceName("web", "lost"), ibmsim.DefaultAccount().Subnets[0])
	require.NoError(t, collector.Pass(ctx))
	require.NoError(t, w.Admin.Delete(ctx, w.class("default")))
	w.until("the class is gone", func() bool { return p.Classes.Get("default") == nil })
	require.Zero(t, w.Cloud.Calls()["delete_instance"], "it was too young")

	w.Clock.Advance(3 * time.Minute)
	require.NoError(t, collector.Pass(ctx))
	assert.Equal(t, 1, w.Cloud.Calls()["delete_instance"])

	w.Clock.Advance(time.Hour)
	lists := w.Cloud.Calls()["list_instances"]
	require.NoError(t, collector.Pass(ctx))
	assert.Equal(t, lists, w.Cloud.Calls()["list_instances"], "the VPC is forgotten in the end")
}

func TestAnInstanceIsListedUnderItsOwnIDWhateverItsClaimSays(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	ctx, p, claim := t.Context(), w.provider.Provider, w.claims()[0]
	own := claim.Status.ProviderID
	require.NoError(t, w.Admin.Status().Patch(ctx, &claim, client.RawPatch(types.MergePatchType, []byte(`{"status":{"providerID":"kwok://foreign"}}`))))
	w.until("the provider has seen that", func() bool {
		return p.Client.Get(ctx, client.ObjectKeyFromObject(&claim), &claim) != nil || claim.Status.ProviderID != own
	})

	listed, err := p.List(ctx)
	require.NoError(t, err)
	var providerIDs []string
	for _, c := range listed {
		providerIDs = append(providerIDs, c.Status.ProviderID)
	}
	assert.Contains(t, providerIDs, own)
	assert.NotContains(t, providerIDs, "kwok://foreign", "Karpenter would never collect the claim")
}

func TestNodeDriftsOnlyWhenItsClassReallyChanges(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	claim := w.claims()[0]
	drift := func(spec string) string {
		w.applyReady("default", spec)
		reason, err := w.provider.Provider.IsDrifted(t.Context(), &claim)
		require.NoError(t, err)
		return string(reason)
	}
	const userData = `, userData: "#!/bin/sh"`
	assert.Empty(t, drift(specWith("eu-de-default-vpc", ibmsim.DefaultAccount().VPCs[0].ID)), "an ID in place of its name")
	assert.Equal(t, "ImageDrift", drift(specWith("ubuntu-24-04-2", "debian-12-10")))
	assert.Equal(t, "SubnetDrift", drift(minimalSpec+", zone: eu-de-3"))
	assert.Equal(t, "SecurityGroupDrift", drift(specWith("k8s-workers", "default")))
	assert.Equal(t, "NodeClassDrift", drift(minimalSpec+userData))
	assert.Equal(t, "44136fa355b3678a", claim.Annotations[v1alpha1.AnnotationHash], "a change to this hash replaces every node, unless the hash version changes too")

	claim.Annotations[v1alpha1.AnnotationClusterVersion], claim.Annotations[v1alpha1.AnnotationClusterCA] = "1.1", "older"
	assert.Empty(t, drift(minimalSpec), "only on request")
	assert.Equal(t, "ClusterVersionDrift", drift(minimalSpec+", driftOn: [ClusterMinorVersion]"))
	assert.Equal(t, "ClusterCADrift", drift(minimalSpec+", driftOn: [ClusterCA]"))
	claim.Annotations[v1alpha1.AnnotationHashVersion] = "0"
	assert.Empty(t, drift(minimalSpec+userData), "hashes of two versions are not compared")
}
