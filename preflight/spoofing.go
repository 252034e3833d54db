package preflight

import (
	"github.com/joinery/joinery"
	"github.com/joinery/joinery/network"
)

func checkSpoofing(input Input) joinery.Report {
	cni := input.Cluster.CNI
	if !network.Unencapsulated(cni) || input.Node.AllowIPSpoofing {
		return nil
	}
	var report joinery.Report
	report.AddError("nodeclass.ip-spoofing", "allowIPSpoofing",
		string(cni.Name)+" sends pods' own addresses over the VPC, which drops them unless the interface allows IP spoofing",
		"set it, and add routes to the pod ranges with `joinery network plan`; or give the CNI a VXLAN tunnel")
	return report
}
