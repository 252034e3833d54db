package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/internal/cli"
)

func newInstancesTableCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "table FILE",
		Short:   "Regenerate the built-in table of profiles and prices from IBM Cloud",
		Example: "  joinery instances table --live --region eu-de builtin.jsonl",
		Args:    cobra.ExactArgs(1),
	}
	output := cli.AddOutput(cmd)
	regions := cmd.Flags().StringSlice("region", nil, "the `regions` to read; the others keep their built-in figures")
	live := cmd.Flags().Bool("live", false, "ask IBM Cloud, with IBMCLOUD_API_KEY")
	fresh := cmd.Flags().Bool("fresh", false, "keep nothing of the built-in table")
	completeRegions(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*live || len(*regions) == 0 {
			return errors.New("the table is read from IBM Cloud, so it needs --live and --region")
		}
		table := instancetype.BuiltIn()
		if *fresh {
			table = &instancetype.Table{}
		}
		var report joinery.Report
		for _, region := range *regions {
			cli.Progress(cmd, "Reading the profiles and prices of %s", region)
			skipped, err := recordRegion(cmd.Context(), table, region)
			if err != nil {
				return err
			}
			report = append(report, skipped...)
		}
		// The old file stays whole until the new one is.
		partial := args[0] + ".partial"
		if err := os.WriteFile(partial, []byte(table.Text()), 0o644); err != nil { //nolint:gosec // It is a source file, with nothing secret.
			return err
		}
		if err := os.Rename(partial, args[0]); err != nil {
			return errors.Join(err, os.Remove(partial))
		}
		return output.Print(writtenTable{args[0], len(table.Catalog("").Names())}, report)
	}
	return cmd
}

func recordRegion(ctx context.Context, table *instancetype.Table, region string) (joinery.Report, error) {
	client, err := liveClient(region)
	if err != nil {
		return nil, err
	}
	source := instancetype.Source{Region: region}
	defer source.Stop()
	read := source.Refresh(ctx, client)
	if read.Err != nil {
		return nil, cloudError(client, read.Err)
	}
	table.Record(region, read.Catalog, "IBM Cloud's VPC API and Global Catalog, read by joinery instances table.", time.Now())
	return read.Skipped, nil
}

type writtenTable struct {
	File     string `json:"file"`
	Profiles int    `json:"profiles"`
}

func (t writtenTable) WriteText(w io.Writer, _ string) error {
	_, err := fmt.Fprintf(w, "wrote %d profiles to %s\n", t.Profiles, t.File)
	return err
}
