package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/test/frozen"
)

func TestFrozenClassesPassTheSchemaAndTheOfflineChecks(t *testing.T) {
	for _, file := range frozen.Files(t, "../..", "nodeclass-*") {
		assert.NoError(t, offline(t, string(file.Data)).Err(), file.Name)
	}
}
