package network_test

import (
	"fmt"
	"log"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/network"
)

// savedVPC reads the saved output of `ibmcloud is subnets --output json` and its like.
func savedVPC() network.Network {
	paths, _ := filepath.Glob("testdata/vpc/*.json")
	var files []joinery.File
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		files = append(files, joinery.File{Name: path, Data: data})
	}
	vpc, report := network.Read(files)
	if err := report.Err(); err != nil {
		log.Fatal(err)
	}
	return vpc
}

func ExampleNetwork_Check() {
	api := network.Traffic{Protocol: network.TCP, PortMin: 6443, PortMax: 6443}
	decision, _ := savedVPC().Check(network.Query{From: "worker-3", To: "api-1", Traffic: api})
	fmt.Println(decision.Verdict)
	fmt.Println(decision.Fix)
	// Output:
	// deny
	// add to security group k8s: inbound tcp/6443 from 10.243.128.4/32
}

func ExampleNetwork_Plan() {
	plan, report := savedVPC().Plan(network.Request{
		APIServer:     netip.MustParseAddrPort("10.243.65.4:6443"),
		CNI:           joinery.CNI{Name: joinery.CNICalico, Mode: joinery.ModeVXLAN},
		SecurityGroup: "k8s",
	})
	fmt.Println(report.Err())
	fmt.Println(plan.Rules)
	fmt.Println(plan.ACLRules)
	// Output:
	// <nil>
	// [inbound tcp/6443 from group group-k8s]
	// [allow inbound udp/4789 from 10.243.0.0/24 to 10.243.128.0/18]
}

func ExampleNetwork_CheckNode() {
	vpc := savedVPC()
	for _, subnet := range vpc.Subnets {
		node := network.Node{Subnet: subnet.ID, SecurityGroups: []string{"group-k8s"}}
		report := vpc.CheckNode(node, joinery.Cluster{}, netip.MustParseAddrPort("10.243.65.4:6443"))
		if report.HasErrors() {
			fmt.Println(subnet.Name, "is cut off")
		}
	}
	// Output: workers-3 is cut off
}
