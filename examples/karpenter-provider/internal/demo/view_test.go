package demo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
)

func TestDemoStopsOnlyAtAConditionThatBlocksLaunches(t *testing.T) {
	var class v1alpha1.IBMNodeClass
	conditions := class.StatusConditions()
	for _, condition := range conditions.List() {
		conditions.SetTrue(condition.Type)
	}
	conditions.SetFalse(v1alpha1.ConditionPricesCurrent, "Estimates", "prices are estimates")
	settled, err := (&view{classes: []v1alpha1.IBMNodeClass{class}}).classesSettled()
	require.NoError(t, err)
	assert.True(t, settled)

	conditions.SetFalse(v1alpha1.ConditionImageReady, "NotFound", "there is no such image")
	_, err = (&view{classes: []v1alpha1.IBMNodeClass{class}}).classesSettled()
	assert.ErrorContains(t, err, "no such image")
}
