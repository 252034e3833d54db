package preflight

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/network"
)

// Input is all that the checks look at.
type Input struct {
	Cluster joinery.Cluster
	// DaemonSets are the cluster's, for the readiness gate.
	DaemonSets []appsv1.DaemonSet
	// Network is the VPC. A subnet that it lacks makes the verdict unknown.
	Network network.Network
	Node    Node
	// Waivers has the codes of errors that are only to warn.
	Waivers Waivers
}

// Node is how the node would be launched.
type Node struct {
	// Subnets are the candidates, with fresh counts of free addresses.
	Subnets []joinery.Subnet
	// MinFreeIPs is how many addresses a subnet must have left. The default is one.
	MinFreeIPs int
	// SecurityGroups are IDs.
	SecurityGroups  []string
	AllowIPSpoofing bool
	Image           joinery.Image
	// Architecture is that of the profiles that the node may get, such as "amd64". If it is empty, the caller has to
	// choose among profiles of the image's own.
	Architecture string
	// Bootstrap has the node's settings. Its Cluster, NodeName and Token are not used.
	Bootstrap bootstrap.Config
	// Gate is nil for a node that does not wait for its CNI agent.
	Gate *Gate
}

// Result is the outcome of all checks.
type Result struct {
	// Verdict is the worst of the checks'. Allowed means that the node would join.
	Verdict joinery.Verdict
	Checks  []Check
	// UsableSubnets has the IDs of the subnets that no check rules out. It is empty only if the verdict is Denied.
	UsableSubnets []string
	// GateDaemonSet is the "namespace/name" that the node should wait for, or "".
	GateDaemonSet string
	Report        joinery.Report
}

// Check is one check's verdict.
type Check struct {
	Name    string          `json:"name"`
	Verdict joinery.Verdict `json:"verdict"`
}

// Run makes every check, and reports every problem at once.
func Run(input Input) Result {
	result := Result{Verdict: joinery.Allowed}
	add := func(name string, report joinery.Report) {
		verdict := verdictOf(report)
		result.Checks = append(result.Checks, Check{Name: name, Verdict: verdict})
		result.Report = append(result.Report, report...)
		if verdict.WorseThan(result.Verdict) {
			result.Verdict = verdict
		}
	}
	add("image", append(CheckImage(input.Node.Image, input.Node.Bootstrap.Mode, input.Waivers), checkArchitecture(input.Node)...))
	add("user-data", CheckUserData(input.Cluster, input.Node.Bootstrap))
	if gate := input.Node.Gate; gate != nil && input.DaemonSets == nil {
		add("gate", notGiven("DaemonSets", "the cluster's DaemonSets"))
	} else if gate != nil {
		daemonSet, report := CheckGate(*gate, input.Cluster.CNI, input.DaemonSets)
		result.GateDaemonSet = daemonSet
		add("gate", report)
	}
	withRoom, report := CheckSubnets(input.Node.Subnets, input.Node.MinFreeIPs, input.Waivers)
	add("subnets", report)
	connected, report := CheckNetwork(input)
	result.UsableSubnets = slices.DeleteFunc(slices.Clone(connected), func(id string) bool { return !slices.Contains(withRoom, id) })
	if len(result.UsableSubnets) == 0 && len(withRoom) > 0 && !report.HasErrors() {
		report.AddError("nodeclass.subnet-full", "subnet", "no subnet has both a free address and a way to the cluster", "add a subnet, or free some addresses")
		report = input.Waivers.Apply(report)
		result.UsableSubnets = connected
	}
	add("network", report)
	if result.Verdict == joinery.Denied {
		result.UsableSubnets = nil
	}
	return result
}

// verdictOf is Unknown for a warning about something that could stop the join, and that the input does not settle.
func verdictOf(report joinery.Report) joinery.Verdict {
	if report.HasErrors() {
		return joinery.Denied
	}
	if slices.ContainsFunc(report, isDoubt) {
		return joinery.Unknown
	}
	return joinery.Allowed
}

func isDoubt(finding joinery.Finding) bool {
	if finding.Severity != joinery.SeverityWarning || strings.HasSuffix(finding.Message, subnetLeftOut) {
		return false
	}
	doubts := []string{"nodeclass.no-egress", "nodeclass.distribution", "nodeclass.not-given"}
	return strings.HasPrefix(finding.Code, "network.") || slices.Contains(doubts, finding.Code)
}

// notGiven is the report of a check that lacks its input, and so cannot say.
func notGiven(field, what string) joinery.Report {
	var report joinery.Report
	report.AddWarning("nodeclass.not-given", field, "nothing is known of "+what+", so a check was not made", "set "+field)
	return report
}
