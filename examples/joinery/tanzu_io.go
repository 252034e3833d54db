package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/cli"
)

// tanzuInput is the flags of a command that reads a flat Tanzu configuration.
type tanzuInput struct {
	files   *cli.Files
	release string
	set     []string
}

func tanzuAddInput(cmd *cobra.Command, what string) *tanzuInput {
	in := &tanzuInput{files: cli.AddFiles(cmd, what)}
	cmd.Flags().StringVar(&in.release, "tkr", "", "the Tanzu Kubernetes `release`, in place of KUBERNETES_RELEASE")
	cmd.Flags().StringArrayVar(&in.set, "set", nil, "a variable that wins over the file and the environment, as `NAME=VALUE` (repeatable)")
	_ = cmd.MarkFlagRequired("filename") // The flag was just added.
	return in
}

// read returns the files, and the variables that the flags and the NAME argument set.
func (in *tanzuInput) read(args []string) ([]joinery.File, map[string]string, error) {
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

// tanzuUnreadable tells input that could not be read from input that was read and is wrong.
func tanzuUnreadable(report joinery.Report) error {
	for _, f := range report {
		if f.Severity == joinery.SeverityError && strings.HasPrefix(f.Code, "input.") {
			return cli.Unreadable(report)
		}
	}
	return nil
}

type tanzuObjects struct {
	Objects []*unstructured.Unstructured `json:"objects"`
}

func tanzuObjectsOf(objects []unstructured.Unstructured) tanzuObjects {
	pointers := make([]*unstructured.Unstructured, len(objects))
	for i := range objects {
		pointers[i] = &objects[i]
	}
	return tanzuObjects{pointers}
}

func (t tanzuObjects) WriteText(w io.Writer, _ string) error {
	for _, object := range t.Objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}
