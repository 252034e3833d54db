package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/instancetype"
)

// liveClient returns the client behind every --live flag. JOINERY_IBM_ENDPOINT, if set, stands in for all of IBM's services.
func liveClient(region string) (*ibmcloud.Client, error) {
	options := ibmcloud.Options{Region: region, APIKey: os.Getenv("IBMCLOUD_API_KEY")}
	if options.APIKey == "" {
		return nil, errors.New("--live needs an API key in IBMCLOUD_API_KEY")
	}
	if region == "" {
		return nil, errors.New("--live needs --region, such as eu-de")
	}
	if url := os.Getenv("JOINERY_IBM_ENDPOINT"); url != "" {
		options.Endpoints = ibmcloud.EndpointsAt(url)
	}
	return ibmcloud.New(options)
}

func cloudError(client *ibmcloud.Client, err error) error {
	return joinery.Finding{Severity: joinery.SeverityError, Code: "input.unreadable", Path: client.String(), Message: err.Error(), Fix: "check IBMCLOUD_API_KEY and --region"}
}

func completeRegions(cmd *cobra.Command) {
	_ = cmd.RegisterFlagCompletionFunc("region", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return instancetype.BuiltIn().Regions(), cobra.ShellCompDirectiveNoFileComp
	}) // The flag was just added.
}
