package nodeclass

import (
	"context"
	"errors"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

// connection is a client whose key works, and the region's VPCs.
type connection struct {
	ibm  *ibmcloud.Client
	vpcs []ibmcloud.VPC
}

// connect proves the key with the first call that is needed anyway.
func connect(ctx context.Context, account *cloud.Account, region string) (connection, joinery.Report, error) {
	var vpcs []ibmcloud.VPC
	ibm, err := account.Client(ctx, region)
	if err == nil {
		vpcs, err = ibm.VPCs(ctx)
	}
	var report joinery.Report
	const fix = "put a valid key in ibmApiKey or vpcApiKey of the Secret " + cloud.SecretName
	switch {
	case errors.Is(err, cloud.ErrNoCredentials):
		report.AddError("nodeclass.no-credentials", "", err.Error(), fix)
	case errors.Is(err, ibmcloud.ErrBadAPIKey):
		report.AddError("nodeclass.wrong-api-key", "", err.Error(), fix)
	default:
		return connection{ibm: ibm, vpcs: vpcs}, nil, err
	}
	return connection{}, report, nil
}
