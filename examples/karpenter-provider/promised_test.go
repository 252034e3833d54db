package main

import (
	"testing"

	"github.com/joinery/joinery/internal/promises"
)

func TestPromisedCommandLine(t *testing.T) { promises.KeepProgram(t, newRoot) }
