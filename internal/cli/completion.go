package cli

import (
	"fmt"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// CompleteValues makes the shell offer the values for a flag that cmd already has.
func CompleteValues[T ~string](cmd *cobra.Command, flag string, values ...T) {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	// Only a misspelt name can fail, and then every test of the command does.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

var namesAPath = regexp.MustCompile(`(?i)\b(files?|directory|kubeconfig|paths)\b`)

// addCompletion adds the completion command, and has the shell offer file names only where a path is wanted.
func addCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	paths := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	walk(root, func(cmd *cobra.Command) {
		if cmd.ValidArgsFunction == nil && namesAPath.MatchString(cmd.Use) {
			cmd.ValidArgsFunction = paths
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if value, _ := pflag.UnquoteUsage(flag); namesAPath.MatchString(flag.Name + " " + value) {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, paths) // It fails for a flag that has its own.
			}
		})
	})

	root.InitDefaultCompletionCmd()
	for shell, example := range map[string]string{
		"bash":       "  source <(%s completion bash)",
		"zsh":        "  source <(%s completion zsh)",
		"fish":       "  %s completion fish | source",
		"powershell": "  %s completion powershell | Out-String | Invoke-Expression",
	} {
		if cmd, _, err := root.Find([]string{"completion", shell}); err == nil {
			cmd.Example = fmt.Sprintf(example, root.Name())
		}
	}
}
