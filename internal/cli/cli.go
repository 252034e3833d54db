// Package cli holds the conventions of both commands: exit statuses, text and JSON output, and input files.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
)

// The exit statuses.
const (
	exitFine       = 0
	exitNotYes     = 1
	exitUnreadable = 2
)

// exitStatus ends a command whose output is already written.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs root as the program, until it ends or is told to stop, and returns the exit status.
func Main(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return Execute(ctx, root, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Execute runs root and returns the exit status. An error from a command means
// that its input or flags could not be read; answers go through Output.Print.
func Execute(ctx context.Context, root *cobra.Command, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root.SetArgs(append([]string{}, args...)) // Nil would mean os.Args.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SilenceErrors, root.SilenceUsage = true, true
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	refuseUnknownSubcommands(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitFine
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	report := joinery.FindingsOf(err)
	if len(report) == 0 {
		report.AddError("input.usage", "", err.Error(), "see `"+cmd.CommandPath()+" --help`")
	}
	if asksForJSON(args) {
		_ = writeJSON(stdout, nil, report) // There is nowhere left to report a failed write.
	} else {
		writeFindings(stderr, report)
	}
	return exitUnreadable
}

// refuseUnknownSubcommands covers nested groups, for which cobra would print help and exit 0.
func refuseUnknownSubcommands(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() && !cmd.Runnable() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		refuseUnknownSubcommands(cmd)
	}
}

// asksForJSON reads the arguments itself, because parsing may have stopped before -o.
func asksForJSON(args []string) bool {
	line := " " + strings.Join(args, " ") + " "
	for _, spelling := range []string{" -o json ", " -ojson ", " -o=json ", " --output json ", " --output=json "} {
		if strings.Contains(line, spelling) {
			return true
		}
	}
	return false
}
