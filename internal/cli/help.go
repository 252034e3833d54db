package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/suggest"
)

// walk visits cmd's subcommands, and then cmd.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
	visit(cmd)
}

// addGroupExamples gives a group that has no example the first one of each of its commands.
func addGroupExamples(root *cobra.Command) {
	walk(root, func(group *cobra.Command) {
		if group.Example != "" {
			return
		}
		var examples []string
		for _, cmd := range group.Commands() {
			for line := range strings.Lines(cmd.Example) {
				examples = append(examples, strings.TrimSuffix(line, "\n"))
				if !strings.HasSuffix(line, "\\\n") {
					break
				}
			}
		}
		group.Example = strings.Join(examples, "\n")
	})
}

func usageError(cmd *cobra.Command, message, fix string) joinery.Finding {
	if fix == "" {
		fix = "see `" + cmd.CommandPath() + " --help`"
	}
	return joinery.Finding{Severity: joinery.SeverityError, Code: "input.usage", Message: message, Fix: fix}
}

// cobrasOwn tells cobra's errors about arguments, which have no type, from a command's.
var cobrasOwn = regexp.MustCompile(`^(unknown command|accepts|requires at least) `)

// explainMistakes replaces cobra's terse errors about flags and arguments. It also
// covers an unknown command in a group, for which cobra would print help and exit 0.
func explainMistakes(root *cobra.Command) {
	root.SetFlagErrorFunc(explainFlag)
	walk(root, func(cmd *cobra.Command) {
		if cmd.HasSubCommands() && !cmd.Runnable() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		if accepts := cmd.Args; accepts != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				err := accepts(cmd, args)
				if err != nil && cobrasOwn.MatchString(err.Error()) {
					return explainArguments(cmd, args)
				}
				return err
			}
		}
	})
}

func explainFlag(cmd *cobra.Command, err error) error {
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return explainArguments(cmd, args) // The flag may be right for the command that was meant.
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var flags []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, "--"+flag.Name) })
	return usageError(cmd, err.Error(), suggest.Fix("--"+unknown.GetSpecifiedName(), flags))
}

func explainArguments(cmd *cobra.Command, args []string) error {
	_, wanted, takesArguments := strings.Cut(cmd.Use, " ")
	switch {
	case takesArguments || len(args) == 0:
		return usageError(cmd, fmt.Sprintf("%s takes %s, and was given %d argument(s)", cmd.CommandPath(), wanted, len(args)), "")
	case cmd.Flags().ShorthandLookup("f") != nil:
		return usageError(cmd, cmd.CommandPath()+" takes only flags, and was given an argument", "if it is a file, put -f before it")
	case cmd.HasSubCommands():
		return unknownCommand(cmd, args[0])
	}
	// The argument is not repeated, because it may be a secret whose flag was left out.
	return usageError(cmd, cmd.CommandPath()+" takes only flags, and was given an argument", "")
}

func unknownCommand(group *cobra.Command, name string) error {
	var names []string
	if !group.HasParent() {
		names = []string{"--version"}
	}
	for _, cmd := range group.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return usageError(group, fmt.Sprintf("%s has no command %q", group.CommandPath(), name), suggest.Fix(name, names))
}
