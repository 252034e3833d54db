package iks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/test/frozen"
)

func TestFrozenLaunchesAreReadWhole(t *testing.T) {
	for _, claim := range frozen.Values[karpv1.NodeClaim](t, "../..", "claim-iks-*") {
		stored, ok := launchOf(&claim)
		assert.True(t, ok, claim.Name)
		frozen.AssertWhole(t, []byte(claim.Annotations["karpenter.ibm.sh/iks-launch"]), stored)
		assert.Empty(t, cloud.InstanceID(&claim), "a worker's ID is not an instance's")
	}
}
