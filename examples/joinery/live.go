package main

import (
	"errors"
	"os"

	"github.com/joinery/joinery/ibmcloud"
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
