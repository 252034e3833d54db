package promises

import (
	"io"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/internal/cli"
)

// KeepProgram holds the commands, flags and JSON output of the package under test to their baselines.
func KeepProgram(t *testing.T, newRoot func() *cobra.Command) {
	t.Helper()
	name := newRoot().Name()
	t.Run("json", func(t *testing.T) {
		Keep(t, name+"-json", func(string) (Set, error) { return jsonOutput(".", newRoot()) })
	})
	t.Run("flags", func(t *testing.T) {
		Keep(t, name+"-flags", func(string) (Set, error) { return flags(t, newRoot), nil })
	})
}

// flags lists the command line as a user with an empty environment has it, since some defaults come from there.
func flags(t *testing.T, newRoot func() *cobra.Command) Set {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); name != "" {
			t.Setenv(name, value) // This puts it back afterwards.
			require.NoError(t, os.Unsetenv(name))
		}
	}
	root := newRoot()
	// Help, completion and --version are added only on the way to a run.
	require.Zero(t, cli.Execute(t.Context(), root, []string{"--help"}, strings.NewReader(""), io.Discard, io.Discard))

	set := Set{}
	for cmd := range commands(root) {
		set.add(cmd.CommandPath(), commandFacts(cmd)...)
		for _, flagSet := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
			flagSet.VisitAll(func(flag *pflag.Flag) {
				set.add(cmd.CommandPath()+" --"+flag.Name, flagFacts(cmd, flag)...)
				if slices.Contains(flag.Annotations[cobra.BashCompOneRequiredFlag], "true") {
					set.add(cmd.CommandPath(), needs+"flag=--"+flag.Name)
				}
			})
		}
	}
	return set
}

func commands(root *cobra.Command) iter.Seq[*cobra.Command] {
	all := []*cobra.Command{root}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands()...)
	}
	return slices.Values(all)
}

func commandFacts(cmd *cobra.Command) (facts []string) {
	for _, alias := range cmd.Aliases {
		facts = append(facts, "alias="+alias)
	}
	for n := range 4 {
		if !cmd.HasSubCommands() && cmd.ValidateArgs(slices.Repeat([]string{"x"}, n)) == nil {
			facts = append(facts, "arguments="+strconv.Itoa(n))
		}
	}
	return facts
}

func flagFacts(cmd *cobra.Command, flag *pflag.Flag) []string {
	facts := []string{"type=" + flag.Value.Type(), hasDefault + strconv.Quote(flag.DefValue)}
	if flag.Shorthand != "" {
		facts = append(facts, "shorthand=-"+flag.Shorthand)
	}
	if flag.NoOptDefVal != "" {
		facts = append(facts, "alone="+strconv.Quote(flag.NoOptDefVal))
	} else {
		facts = append(facts, "takes a value")
	}
	if complete, ok := cmd.GetFlagCompletionFunc(flag.Name); ok {
		if values, directive := complete(cmd, nil, ""); directive&cobra.ShellCompDirectiveNoFileComp != 0 {
			for _, value := range values {
				value, _, _ = strings.Cut(value, "\t")
				facts = append(facts, "accepts="+value)
			}
		}
	}
	return facts
}
