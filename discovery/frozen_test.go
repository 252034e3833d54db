package discovery_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/discovery"
	"github.com/joinery/joinery/test/frozen"
)

func TestFrozenClustersAreReadWhole(t *testing.T) {
	for _, file := range frozen.Files(t, ".", "cluster-*") {
		cluster, report := discovery.ReadSaved(file)
		assert.Empty(t, report)
		frozen.AssertWhole(t, file.Data, discovery.Save(cluster), "formatVersion", "findings")
	}
}
