package joining

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/join"
)

func TestOnlyTheNodeOfALiveClaimIsWanted(t *testing.T) {
	const owner ibmcloud.Owner = "ours"
	name := func(launch string) string { return owner.InstanceName("web", launch) }
	live := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "live"}}
	ending := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "ending", DeletionTimestamp: new(metav1.Now()), Finalizers: []string{"test/held"}}}
	claims := fake.NewClientBuilder().
		WithObjects(live, ending).
		WithIndex(live, cloud.IndexInstanceName, func(claim client.Object) []string { return []string{name(claim.GetName())} }).
		Build()
	expected := &Expected{Client: claims, Owner: owner}

	for nodeName, want := range map[string]join.Standing{
		name("live"):    join.Wanted,
		name("ending"):  join.Unwanted,
		name("unknown"): join.Unwanted,
		"someone-elses": join.Foreign,
	} {
		got, err := expected.Standing(t.Context(), nodeName)
		require.NoError(t, err)
		assert.Equal(t, want, got, nodeName)
	}
	addresses, err := expected.Addresses(t.Context(), name("live"))
	require.NoError(t, err)
	assert.Empty(t, addresses, "it has no instance yet")
}
