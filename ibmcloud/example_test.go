package ibmcloud_test

import (
	"context"
	"fmt"

	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func ExampleClient_CreateInstance() {
	sim, err := ibmsim.Start(ibmsim.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer sim.Close()
	client, err := ibmcloud.New(ibmcloud.Options{Region: "eu-de", APIKey: ibmsim.APIKey, Endpoints: ibmcloud.EndpointsAt(sim.URL())})
	if err != nil {
		fmt.Println(err)
		return
	}

	account := ibmsim.DefaultAccount()
	subnet := account.Subnets[0]
	sim.Inject("create_instance", ibmsim.FaultLostReply)
	instance, err := client.CreateInstance(context.Background(), ibmcloud.InstanceSpec{
		Name:    ibmcloud.Owner("my-cluster").InstanceName("web", "launch-1"),
		Profile: "bx2-2x8", Zone: subnet.Zone, VPC: subnet.VPC, Subnet: subnet.ID, Image: account.Images[0].ID,
	})
	fmt.Println(instance.Name, instance.Status, err, sim.InstancesCreated())
	// Output: web-4cbfcec96c-aad36a428c pending <nil> 1
}
