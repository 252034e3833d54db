package promises

import (
	"os"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/internal/cli"
)

func TestCommandLineBreaks(t *testing.T) {
	list := func(edit func(*cobra.Command)) Set {
		return flags(t, func() *cobra.Command {
			root := &cobra.Command{Use: "tool"}
			cmd := &cobra.Command{Use: "place", Aliases: []string{"put"}, Args: cobra.MaximumNArgs(1), Run: func(*cobra.Command, []string) {}}
			root.AddCommand(cmd)
			edit(cmd)
			if cmd.Flags().Lookup("count") == nil && cmd.Flags().Lookup("number") == nil {
				cmd.Flags().IntP("count", "c", 1, "")
			}
			if cmd.Flags().Lookup("output") == nil {
				cli.AddOutput(cmd, "svg")
			}
			return root
		})
	}
	before := list(func(*cobra.Command) {})
	for want, edit := range map[string]func(*cobra.Command){
		"tool place is gone":           func(c *cobra.Command) { c.Use = "locate" },
		"had [alias=put]":              func(c *cobra.Command) { c.Aliases = nil },
		"had [arguments=0]":            func(c *cobra.Command) { c.Args = cobra.ExactArgs(1) },
		"tool place --count is gone":   func(c *cobra.Command) { c.Flags().IntP("number", "c", 1, "") },
		"--count had [shorthand=-c]":   func(c *cobra.Command) { c.Flags().Int("count", 1, "") },
		"--count had [type=int]":       func(c *cobra.Command) { c.Flags().UintP("count", "c", 1, "") },
		`--count had [default="1"]`:    func(c *cobra.Command) { c.Flags().IntP("count", "c", 2, "") },
		"--count had [takes a value]":  func(c *cobra.Command) { c.Flags().IntP("count", "c", 1, ""); c.Flag("count").NoOptDefVal = "1" },
		"--output had [accepts=svg]":   func(c *cobra.Command) { cli.AddOutput(c) },
		"place newly needs flag=--vpc": func(c *cobra.Command) { c.Flags().String("vpc", "", ""); _ = c.MarkFlagRequired("vpc") },
		"": func(c *cobra.Command) {
			c.Args = cobra.ArbitraryArgs
			c.Parent().PersistentFlags().Bool("verbose", false, "")
			c.Parent().AddCommand(&cobra.Command{Use: "other"})
			c.Flags().IntP("count", "c", 1, "new wording")
			cli.AddOutput(c, "svg", "png")
		},
	} {
		change{want: want}.judge(t, before, list(edit))
	}
}

func TestDefaultsAreListedAsInAnEmptyEnvironment(t *testing.T) {
	t.Setenv("CLUSTER_ID", "mine")
	set := flags(t, func() *cobra.Command {
		root := &cobra.Command{Use: "tool"}
		root.Flags().String("cluster-id", os.Getenv("CLUSTER_ID"), "")
		return root
	})
	assert.Contains(t, set["tool --cluster-id"], `default=""`)
}
