package network_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/network"
	"github.com/joinery/joinery/test/frozen"
)

func TestFrozenPlansAreReadWhole(t *testing.T) {
	for _, file := range frozen.Files(t, ".", "plan-*") {
		plan, report := network.ReadPlan(file)
		assert.Empty(t, report)
		frozen.AssertWhole(t, file.Data, plan, "formatVersion", "findings")
	}
}
