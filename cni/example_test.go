package cni_test

import (
	"fmt"
	"net/netip"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni"
)

func ExampleRender() {
	intent := cni.VCenterPreset(cni.VCenterOptions{CIDRs: []netip.Prefix{netip.MustParsePrefix("192.0.2.10/32")}})
	for _, version := range []string{"3.29", "3.28"} {
		objects, report := cni.Render(intent, cni.RenderOptions{Target: cni.Target{CNI: joinery.CNICalico, Version: version}})
		for _, object := range objects {
			fmt.Println(version, object.GetKind(), object.GetName())
		}
		for _, finding := range report {
			fmt.Println(version, finding.Code)
		}
	}
	// Output:
	// 3.29 Tier joinery-emergency
	// 3.29 GlobalNetworkPolicy joinery-emergency.block-vcenter
	// 3.28 cni.not-exact
}

func ExampleNetwork_Check() {
	network, report := cni.Read([]joinery.File{{Name: "shop.yaml", Data: []byte(`
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: db}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {namespace: shop, name: office}
spec:
  ingress:
    - from: [{ipBlock: {cidr: 192.0.2.0/24}}]
`)}}, cni.ReadOptions{})
	if err := report.Err(); err != nil {
		fmt.Println(err)
		return
	}
	decision, _ := network.Check(cni.Query{From: "192.0.2.7", To: "shop/db", Port: "tcp/5432"})
	fmt.Println(decision.Verdict, "by", decision.DecidedBy)
	// Output: allow by NetworkPolicy shop/office ingress[0]
}

func ExampleRenderEgress() {
	_, report := cni.RenderEgress(cni.EgressPool{
		Name:     "outbound",
		Ranges:   []cni.AddressRange{{CIDR: netip.MustParsePrefix("192.0.2.0/28")}},
		Egresses: []cni.EgressIP{{Name: "shop", Pods: cni.Selector{Namespaces: []string{"shop"}}, Address: netip.MustParseAddr("192.0.2.15")}},
	}, cni.EgressOptions{})
	fmt.Println(report[0].Message)
	// Output: 192.0.2.15 is not among the pool's usable addresses [192.0.2.1-192.0.2.14]
}

func ExampleAttachmentAnnotation() {
	value, _ := cni.AttachmentAnnotation(cni.AttachmentRequest{Name: "storage", Interface: "data0"})
	fmt.Println(cni.NetworksAnnotation + ": " + value)
	// Output: k8s.v1.cni.cncf.io/networks: storage@data0
}

func ExampleMTU() {
	mtu, _ := cni.MTU(joinery.CNI{Name: joinery.CNICalico, Mode: joinery.ModeVXLAN}, cni.Underlay{MTU: 9000})
	fmt.Println(mtu)
	// Output: 8950
}
