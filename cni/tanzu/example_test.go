package tanzu_test

import (
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/tanzu"
)

func ExampleRender() {
	objects, report := tanzu.Render(tanzu.Config{
		Name: "shop", Namespace: "retail", Target: tanzu.TargetSupervisor, Release: "v1.27.5+vmware.1-tkg.1",
		CNI:          tanzu.CNICalico,
		ControlPlane: tanzu.Machines{VMClass: "best-effort-small", StorageClass: "gold"},
		Workers:      []tanzu.Workers{{Name: "web", Machines: tanzu.Machines{Count: 3}}},
	})
	for _, object := range objects {
		fmt.Println(object.GetKind())
	}
	fmt.Println(report.Err())
	// Output:
	// CalicoConfig
	// ClusterBootstrap
	// Cluster
	// <nil>
}

func ExampleRenderFiles() {
	file := joinery.File{Name: "shop.yaml", Data: []byte("CLUSTER_NAME: shop\nCLUSTER_CIDR: 192.0.2.0/16\n")}
	_, report := tanzu.RenderFiles([]joinery.File{file}, tanzu.Overrides{Set: map[string]string{"KUBERNETES_RELEASE": "v1.27.5---vmware.1-tkg.1"}})
	fmt.Println(report[0].Path, report[0].Message)
	// Output:
	// shop.yaml:2 CLUSTER_CIDR has host bits set: 192.0.2.0/16 means the network 192.0.0.0/16
}
