package balancer

import (
	"testing"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/test/frozen"
)

// A record that cannot be read leaves its member in the pool for good.
func TestFrozenPoolMembersAreReadWhole(t *testing.T) {
	for _, claim := range frozen.Values[karpv1.NodeClaim](t, "../..", "claim-vpc-full*") {
		frozen.AssertWhole(t, []byte(claim.Annotations["karpenter.ibm.sh/pool-members"]), records(&claim))
	}
}
