package nodeclass

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/instancetype"
)

func TestASpecsLimitsRuleTypesOutAndAPriceNeverDoes(t *testing.T) {
	spec := v1alpha1.IBMNodeClassSpec{InstanceRequirements: &v1alpha1.InstanceRequirements{MinimumCPU: 2, MaximumCPU: 8, MaximumHourlyPrice: "0.2"}}
	selection, report := selectTypes(instancetype.BuiltIn().Catalog("eu-de"), spec, typeLimits{})
	require.NoError(t, report.Err())
	var names []string
	for _, allowed := range selection.Types {
		names = append(names, allowed.Name)
	}
	assert.NotContains(t, names, "bx2-8x32", "it is too dear to launch")
	assert.NotContains(t, selection.ExcludedTypes, "bx2-8x32", "and a node that has it stays")
	assert.Contains(t, selection.ExcludedTypes, "bx2-16x64")
}
