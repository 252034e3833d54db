package nodeclass

import (
	"context"
	"errors"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
)

// connect proves the key with the first call that is needed anyway.
func (r *resolution) connect(ctx context.Context) (report joinery.Report, err error) {
	if r.ibm, err = r.Account.Client(ctx, r.Spec.Region); err == nil {
		r.vpcs, err = r.ibm.VPCs(ctx)
	}
	const fix = "put a valid key in ibmApiKey or vpcApiKey of the Secret " + cloud.SecretName
	switch {
	case errors.Is(err, cloud.ErrNoCredentials):
		report.AddError("nodeclass.no-credentials", "", err.Error(), fix)
	case errors.Is(err, ibmcloud.ErrBadAPIKey):
		report.AddError("nodeclass.wrong-api-key", "", err.Error(), fix)
	default:
		return nil, err
	}
	return report, nil
}
