package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/clitest"
)

func TestEveryCommandHasAnExampleCompletionAndALineInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	require.NoError(t, err)
	for _, problem := range clitest.Problems(t, newRoot, string(page)) {
		t.Error(problem)
	}
}
