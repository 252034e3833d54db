package capi_test

import (
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap/capi"
)

func ExampleRender() {
	objects, report := capi.Render(capi.Config{
		ClusterName: "shop", Cluster: joinery.Cluster{Version: "v1.34.3"}, VSphere: capi.VSphere{Network: "VM Network"},
		Pools: []capi.Pool{
			{Name: "web", Template: "ubuntu-2404"},
			{Name: "iis", Template: "windows-2022", OS: joinery.Windows, Autoscale: &capi.Bounds{Min: 0, Max: 5}},
		},
	})
	for _, object := range objects {
		fmt.Println(object.GetKind())
	}
	fmt.Println(report.Err())
	// Output:
	// VSphereMachineTemplate
	// KubeadmConfigTemplate
	// MachineDeployment
	// VSphereMachineTemplate
	// KubeadmConfigTemplate
	// MachineDeployment
	// <nil>
}

func ExampleAddons() {
	for _, addon := range capi.Addons([]capi.Pool{{Name: "iis", OS: joinery.Windows}}) {
		fmt.Printf("%s %t: %s\n", addon.Name, addon.Enabled, addon.Reason)
	}
	// Output:
	// secretgen-controller false: it runs only on Linux, and every worker is Windows
	// vsphere-csi false: Tanzu's driver serves only Linux nodes, and every worker is Windows
	// ako true: it needs Linux and there is no Linux worker, so it runs on the control plane
	// pinniped true: it needs Linux and there is no Linux worker, so it runs on the control plane
}
