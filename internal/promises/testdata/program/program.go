// Package program has commands that reach Output.Print in each way that the listing must follow or refuse.
package program

import (
	"io"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/cli"
)

type text struct{}

func (text) WriteText(io.Writer, string) error { return nil }

type shared struct {
	Zone     string `json:"zone"`
	Shadowed int    `json:"name"`
}

type machine struct {
	text
	shared
	Name     string                `json:"name"`
	Price    joinery.Price         `json:"price"`
	Gateways map[string]netip.Addr `json:"gateways"`
	Ports    []struct{ Min int }   `json:"ports,omitempty"`
	Allowed  *bool                 `json:"allowed"`
	Secret   string                `json:"-"`
}

type count struct {
	text
	Count int `json:"count"`
}

func printCount(output *cli.Output) error { return output.Print(&count{}, nil) }

// Root has the commands machine, which prints by itself, and count, which has a helper do it.
func Root() *cobra.Command {
	root, first, second := &cobra.Command{Use: "program"}, &cobra.Command{Use: "machine"}, &cobra.Command{Use: "count"}
	firstOutput, secondOutput := cli.AddOutput(first), cli.AddOutput(second)
	first.RunE = func(*cobra.Command, []string) error {
		return firstOutput.Print(machine{Gateways: map[string]netip.Addr{}, Ports: []struct{ Min int }{{1}}}, nil)
	}
	second.RunE = func(*cobra.Command, []string) error { return printCount(secondOutput) }
	root.AddCommand(first, second)
	return root
}

// Opaque hides the type of what it prints.
func Opaque() *cobra.Command {
	cmd := &cobra.Command{Use: "opaque"}
	output := cli.AddOutput(cmd)
	cmd.RunE = func(*cobra.Command, []string) error { return output.Print(cli.Result(count{}), nil) }
	return cmd
}

// Silent has -o and ignores it.
func Silent() *cobra.Command {
	cmd := &cobra.Command{Use: "silent", RunE: func(*cobra.Command, []string) error { return nil }}
	cli.AddOutput(cmd)
	return cmd
}
