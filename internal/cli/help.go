package cli

import (
	"strings"

	"github.com/spf13/cobra"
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
			if cmd.Example != "" {
				examples = append(examples, firstExample(cmd))
			}
		}
		group.Example = strings.Join(examples, "\n")
	})
}

func firstExample(cmd *cobra.Command) string {
	var example strings.Builder
	for line := range strings.Lines(cmd.Example) {
		if example.WriteString(line); !strings.HasSuffix(line, "\\\n") {
			break
		}
	}
	return strings.TrimSuffix(example.String(), "\n")
}
