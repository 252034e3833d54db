package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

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
