package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func TestANodeCostsOneCreateAndOneDeleteAndTypesAreBuiltOnce(t *testing.T) {
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{DeletingFor: 12 * time.Second, Variants: ibmsim.Variants{ListLag: 2 * time.Second}}})
	w.applyReady("default", minimalSpec+", instanceProfile: cx2-2x4")
	w.apply(pool("web", "default"), pods("web", 3))
	w.untilRunning(3)

	var web karpv1.NodePool
	require.NoError(t, w.Admin.Get(t.Context(), client.ObjectKey{Name: "web"}, &web))
	// afterAPass returns the class's one type once the class has been resolved again.
	afterAPass := func(poke string) *cloudprovider.InstanceType {
		for _, round := range []string{"1", "2"} { // The first has ended when the second begins.
			passes := w.Cloud.Calls()["list_floating_ips"]
			require.NoError(t, w.Admin.Patch(t.Context(), w.class("default"), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"poke":"`+poke+round+`"}}}`))))
			w.until("the class is resolved again", func() bool { return w.Cloud.Calls()["list_floating_ips"] > passes })
		}
		offered, err := w.provider.Provider.GetInstanceTypes(t.Context(), &web)
		require.NoError(t, err)
		return offered[0]
	}
	// Live prices and the first node's real capacity each change it once.
	w.until("a pass keeps the same object", func() bool {
		now := time.Now().Format("150405.000")
		return afterAPass("a"+now) == afterAPass("b"+now)
	})

	w.apply(pods("web", 0))
	require.NoError(t, w.Admin.DeleteAllOf(t.Context(), &karpv1.NodeClaim{}))
	w.until("the nodes are gone", func() bool { return len(w.claims())+len(w.Cloud.Instances()) == 0 })
	calls := w.Cloud.Calls()
	assert.Equal(t, []int{3, 3, 0}, []int{calls["create_instance"], calls["delete_instance"], calls["get_instance"]})
}
