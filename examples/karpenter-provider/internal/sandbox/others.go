package sandbox

import (
	"context"

	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

// OtherClient is a client of the cloud for someone other than the provider.
func (s *Sandbox) OtherClient() (*ibmcloud.Client, error) {
	return ibmcloud.New(ibmcloud.Options{Region: "eu-de", APIKey: ibmsim.APIKey, Endpoints: ibmcloud.EndpointsAt(s.Cloud.URL())})
}

// CreateByHand creates a small instance that no claim holds.
func (s *Sandbox) CreateByHand(ctx context.Context, name string, subnet ibmsim.Subnet, volumes ...ibmcloud.VolumeSpec) (ibmcloud.Instance, error) {
	ibm, err := s.OtherClient()
	if err != nil {
		return ibmcloud.Instance{}, err
	}
	return ibm.CreateInstance(ctx, ibmcloud.InstanceSpec{
		Name: name, Profile: "cx2-2x4", Zone: subnet.Zone, VPC: subnet.VPC, Subnet: subnet.ID, Image: ibmsim.DefaultAccount().Images[0].ID, DataVolumes: volumes,
	})
}
