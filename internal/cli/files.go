package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/manifest"
)

// Files is a command's repeatable -f flag.
type Files struct {
	cmd   *cobra.Command
	Paths []string
}

// AddFiles gives cmd the -f flag. What describes the files' content.
func AddFiles(cmd *cobra.Command, what string) *Files {
	f := &Files{cmd: cmd}
	cmd.Flags().StringArrayVarP(&f.Paths, "filename", "f", nil, what+": a `file`, a directory, or - for standard input (repeatable)")
	return f
}

// Read returns the files' documents and warnings. A command returns its error as it is, for exit status 2.
func (f *Files) Read() ([]manifest.Document, joinery.Report, error) {
	docs, report := manifest.Read(f.Paths, f.cmd.InOrStdin())
	return docs, report, Unreadable(report)
}

// Load returns the files unparsed, so that a package's findings can name them. Its error is as Read's.
func (f *Files) Load() ([]joinery.File, error) { return Load(f.cmd, f.Paths) }

// Load is Files.Load for paths from another flag.
func Load(cmd *cobra.Command, paths []string) ([]joinery.File, error) {
	files, report := manifest.Load(paths, cmd.InOrStdin())
	return files, Unreadable(report)
}

// Unreadable turns a report with errors into the error that ends a command with
// exit status 2, keeping its warnings. It returns nil for any other report.
func Unreadable(report joinery.Report) error {
	if !report.HasErrors() {
		return nil
	}
	errs := make([]error, len(report))
	for i, finding := range report {
		errs[i] = finding
	}
	return errors.Join(errs...)
}
