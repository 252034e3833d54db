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

// emptyFile is the error for a file that a flag names for its one value.
func emptyFile(path string) error {
	return joinery.Finding{
		Severity: joinery.SeverityError, Code: "input.empty", Path: path, Message: "the file is empty", Fix: "see whether the command that wrote it failed",
	}
}
