package main

import (
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/cli"
)

// unreadableInput tells input that could not be read from input that was read and is wrong.
func unreadableInput(report joinery.Report) error {
	for _, f := range report {
		if f.Severity == joinery.SeverityError && strings.HasPrefix(f.Code, "input.") {
			return cli.Unreadable(report)
		}
	}
	return nil
}
