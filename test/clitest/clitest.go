// Package clitest checks a program's help and completion against its commands.
package clitest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/joinery/joinery/internal/cli"
)

// Problems returns each command that lacks an example of itself or a mention in the page, each example that the
// program would refuse, and each flag whose help lists values that the shell does not offer.
func Problems(t *testing.T, newRoot func() *cobra.Command, page string) []string {
	t.Helper()
	var problems []string
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		note := func(err error) {
			if err != nil {
				problems = append(problems, cmd.CommandPath()+": "+err.Error())
			}
		}
		if !cmd.Hidden {
			note(checkExample(t, newRoot, cmd))
		}
		if cmd.Runnable() && !cmd.Hidden && !regexp.MustCompile("`"+cmd.CommandPath()+"( [A-Z][A-Z.]*)?`").MatchString(page) {
			note(errors.New("the manual does not list it"))
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { note(checkCompletion(cmd, flag)) })
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRoot())
	return problems
}

func checkExample(t *testing.T, newRoot func() *cobra.Command, cmd *cobra.Command) error {
	var shown []string
	for _, words := range commandsOf(cmd.Example) {
		if words[0] == cmd.Root().Name() {
			path, err := dryRun(t, newRoot(), words[1:])
			if err != nil {
				return err
			}
			shown = append(shown, path)
		}
	}
	if cmd.Runnable() && !slices.Contains(shown, cmd.CommandPath()) {
		return errors.New("its help has no example of it")
	}
	return nil
}

var (
	commandEnd  = regexp.MustCompile(`\n|\s\|\s|\s&&\s|<\(|(?m:\)$)`)
	redirection = regexp.MustCompile(`(^|\s)(#|\d?>|<\s).*`)
	word        = regexp.MustCompile(`(?:[^\s'"]|'[^']*'|"[^"]*")+`)
)

// commandsOf returns the words of each command in an example. Examples use only variables, pipes, redirections, comments and simple quotes.
func commandsOf(example string) [][]string {
	unquote := strings.NewReplacer(`'`, "", `"`, "")
	var commands [][]string
	for _, command := range commandEnd.Split(strings.ReplaceAll(example, "\\\n", " "), -1) {
		var words []string
		for _, quoted := range word.FindAllString(redirection.ReplaceAllString(command, ""), -1) {
			if isAssignment := len(words) == 0 && strings.Contains(quoted, "="); !isAssignment {
				words = append(words, unquote.Replace(quoted))
			}
		}
		if len(words) > 0 {
			commands = append(commands, words)
		}
	}
	return commands
}

// dryRun has cobra check the flags and arguments, with the command's work taken out.
func dryRun(t *testing.T, root *cobra.Command, args []string) (path string, err error) {
	if cmd, _, err := root.Find(args); err == nil && cmd.Runnable() {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			path = cmd.CommandPath()
			return nil
		}
	}
	var output strings.Builder
	if cli.Execute(t.Context(), root, args, io.MultiReader(), &output, &output) != 0 {
		return "", fmt.Errorf("the example %q is refused: %s", strings.Join(args, " "), output.String())
	}
	return path, nil
}

// listsValues matches help such as "linux or windows" and "the level: master, seed or cluster".
var listsValues = regexp.MustCompile(`(^|: )([\w-]+( \(the default\))?, )*[\w-]+( \(the default\))? or [\w-]+($|;)`)

func checkCompletion(cmd *cobra.Command, flag *pflag.Flag) error {
	if _, completes := cmd.GetFlagCompletionFunc(flag.Name); !completes && listsValues.MatchString(flag.Usage) {
		return fmt.Errorf("--%s lists its values, and needs cli.CompleteValues", flag.Name)
	}
	return nil
}
