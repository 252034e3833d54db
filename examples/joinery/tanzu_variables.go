package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/cli"
)

// variableFlags is the flags of a command that reads a flat Tanzu configuration.
type variableFlags struct {
	files   *cli.Files
	release string
	set     []string
}

func addVariableFlags(cmd *cobra.Command, what string) *variableFlags {
	in := &variableFlags{files: cli.AddFiles(cmd, what)}
	cmd.Flags().StringVar(&in.release, "tkr", "", "the Tanzu Kubernetes `release`, in place of KUBERNETES_RELEASE")
	cmd.Flags().StringArrayVar(&in.set, "set", nil, "a variable that wins over the file and the environment, as `NAME=VALUE` (repeatable)")
	_ = cmd.MarkFlagRequired("filename") // The flag was just added.
	return in
}

// read returns the files, and the variables that the flags and the NAME argument set.
func (in *variableFlags) read(args []string) ([]joinery.File, map[string]string, error) {
	set := map[string]string{}
	for i, pair := range in.set {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, nil, fmt.Errorf("--set number %d is not NAME=VALUE", i+1)
		}
		set[name] = value
	}
	if in.release != "" {
		set["KUBERNETES_RELEASE"] = in.release
	}
	if len(args) > 0 {
		set["CLUSTER_NAME"] = args[0]
	}
	files, err := in.files.Load()
	return files, set, err
}
