package clitest_test

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/clitest"
)

func TestProblemsFindsEachKindAndRunsNothing(t *testing.T) {
	const fine, page = "cat a | p run --os linux", "`p run`"
	for _, c := range []struct{ example, usage, page, want string }{
		{fine, "", page, ""},
		{"p --help", "", page, "no example"},
		{"p run --so linux", "", page, "unknown flag"},
		{"p run", "", page, "--os must be given"},
		{"p run a --os linux", "", page, "only flags"},
		{fine, "linux or windows", page, "cli.CompleteValues"},
		{fine, "", "`p runs`", "does not list"},
	} {
		problems := clitest.Problems(t, func() *cobra.Command {
			root := &cobra.Command{Use: "p"}
			cmd := &cobra.Command{Use: "run", Example: c.example, Args: cobra.NoArgs, Run: func(*cobra.Command, []string) { t.Error("it ran") }}
			cmd.Flags().String("os", "", c.usage)
			require.NoError(t, cmd.MarkFlagRequired("os"))
			root.AddCommand(cmd)
			return root
		}, c.page)
		if c.want == "" {
			assert.Empty(t, problems)
		} else if assert.Len(t, problems, 1, c.want) {
			assert.Contains(t, problems[0], c.want)
		}
	}
}
