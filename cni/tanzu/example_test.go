package tanzu_test

import (
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/tanzu"
)

func ExampleRender() {
	objects, report := tanzu.Render(tanzu.Config{
		Name: "shop", Namespace: "retail", Target: tanzu.TargetSupervisor, Release: "v1.27.5+vmware.1-tkg.1",
		CNI:          joinery.CNICalico,
		ControlPlane: tanzu.Machines{VMClass: "best-effort-small", StorageClass: "gold"},
		Pools:        []tanzu.Pool{{Name: "web", Machines: tanzu.Machines{Count: 3}}},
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

func ExampleRead() {
	file := joinery.File{Name: "shop.yaml", Data: []byte("CLUSTER_NAME: shop\nCLUSTER_CIDR: 192.0.2.0/16\n")}
	config, _ := tanzu.Read([]joinery.File{file}, tanzu.ReadOptions{Set: map[string]string{"KUBERNETES_RELEASE": "v1.27.5---vmware.1-tkg.1"}})
	_, report := tanzu.Render(config)
	fmt.Println(report[0].Path, report[0].Message)
	// Output:
	// shop.yaml:2 CLUSTER_CIDR has host bits set: 192.0.2.0/16 means the network 192.0.0.0/16
}
