package main

import (
	"strings"
	"testing"

	"github.com/joinery/joinery/internal/cli"
)

// outcome is what a user sees of one run.
type outcome struct {
	status         int
	stdout, stderr string
}

func run(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := cli.Execute(t.Context(), newRoot(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}
