package preflight_test

import (
	"crypto/ed25519"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/preflight"
)

// healthyInput is a node that would join from any subnet of the simulator's account.
func healthyInput(t *testing.T) preflight.Input {
	server, err := ibmsim.Start(ibmsim.Options{PendingFor: time.Nanosecond})
	require.NoError(t, err)
	defer server.Close()
	account := ibmsim.DefaultAccount()
	cloud, err := ibmcloud.New(ibmcloud.Options{Region: account.Region, APIKey: ibmsim.APIKey, Endpoints: ibmcloud.EndpointsAt(server.URL())})
	require.NoError(t, err)
	workers := account.SecurityGroups[slices.IndexFunc(account.SecurityGroups, func(g ibmsim.SecurityGroup) bool { return g.Name == "k8s-workers" })]
	_, err = cloud.CreateInstance(t.Context(), ibmcloud.InstanceSpec{
		Name:           "control-plane",
		Profile:        "bx2-2x8",
		Image:          account.Images[0].ID,
		VPC:            account.VPCs[0].ID,
		Zone:           account.Subnets[0].Zone,
		Subnet:         account.Subnets[0].ID,
		SecurityGroups: []string{workers.ID},
	})
	require.NoError(t, err)
	vpc, _, err := cloud.Network(t.Context(), account.VPCs[0].ID)
	require.NoError(t, err)
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "ca"}, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	require.NoError(t, err)
	bundle, err := cert.EncodeCertificates(ca)
	require.NoError(t, err)

	input := preflight.Input{
		Cluster: joinery.Cluster{
			Version:            "v1.34.3",
			APIServerEndpoints: []string{"https://" + server.Instances()[0].Address.String() + ":6443"},
			CNI:                joinery.CNI{Name: "calico", Mode: "vxlan"},
			CABundle:           string(bundle),
			DNSIPs:             []netip.Addr{netip.MustParseAddr("172.21.0.10")},
			Domain:             "cluster.local",
		},
		Network: vpc,
		Node: preflight.Node{
			Subnets: append([]joinery.Subnet{}, vpc.Subnets[:2]...),
			Image:   joinery.Image{Name: "stock", OSFamily: "Ubuntu Linux", CloudInit: true, Stock: true},
		},
	}
	input.Node.SecurityGroups = []string{workers.ID}
	return input
}

func TestVerdictFollowsTheWorstCheck(t *testing.T) {
	gate := &preflight.Gate{Taint: corev1.Taint{Key: "gate", Effect: corev1.TaintEffectNoSchedule}, DaemonSet: "kube-system/agent"}
	cases := map[string]struct {
		change func(*preflight.Input)
		want   joinery.Verdict
		usable int
		code   string
	}{
		"healthy": {change: func(*preflight.Input) {}, want: joinery.Allowed, usable: 2},
		"one subnet is full": {
			change: func(in *preflight.Input) { in.Node.Subnets[0].AvailableIPs = 0 },
			want:   joinery.Allowed, usable: 1, code: "nodeclass.subnet-full",
		},
		"all subnets are full, waived": {
			change: func(in *preflight.Input) {
				in.Node.Subnets[0].AvailableIPs = 0
				in.Node.Subnets[1].AvailableIPs = 0
				in.Waivers = preflight.Waivers{"nodeclass.subnet-full"}
			},
			want: joinery.Allowed, usable: 2,
		},
		"another architecture": {
			change: func(in *preflight.Input) {
				in.Node.Image.Architecture = "s390x"
				in.Node.Architecture = "amd64"
			},
			want: joinery.Denied, code: "nodeclass.image-architecture",
		},
		"no image": {
			change: func(in *preflight.Input) { in.Node.Image = joinery.Image{} },
			want:   joinery.Unknown, usable: 2, code: "nodeclass.not-given",
		},
		"the DaemonSets were not read": {
			change: func(in *preflight.Input) { in.Node.Gate = gate },
			want:   joinery.Unknown, usable: 2, code: "nodeclass.not-given",
		},
		"no subnets": {
			change: func(in *preflight.Input) { in.Node.Subnets = nil },
			want:   joinery.Denied, code: "nodeclass.not-found",
		},
		"the network was not read": {
			change: func(in *preflight.Input) { in.Network.Subnets = nil },
			want:   joinery.Unknown, usable: 2, code: "network.flow-unknown",
		},
		"the endpoint is a name": {
			change: func(in *preflight.Input) { in.Cluster.APIServerEndpoints = []string{"https://api.example.com"} },
			want:   joinery.Unknown, usable: 2, code: "network.flow-unknown",
		},
		"no cluster": {change: func(in *preflight.Input) { in.Cluster = joinery.Cluster{} }, want: joinery.Denied},
		"windows": {
			change: func(in *preflight.Input) { in.Node.Image.OSFamily = "Windows Server" },
			want:   joinery.Denied, code: "nodeclass.distribution",
		},
		"windows, waived": {
			change: func(in *preflight.Input) {
				in.Node.Image.OSFamily = "Windows Server"
				in.Waivers = preflight.ParseWaivers("other.code, nodeclass.distribution\n")
			},
			want: joinery.Unknown, usable: 2, code: "nodeclass.distribution",
		},
		"an obsolete image cannot be waived": {
			change: func(in *preflight.Input) {
				in.Node.Image.Unavailable = "obsolete"
				in.Waivers = preflight.Waivers{"nodeclass.image-unusable"}
			},
			want: joinery.Denied, code: "nodeclass.image-unusable",
		},
		"the gate's agent is missing": {
			change: func(in *preflight.Input) {
				in.Node.Gate = gate
				in.DaemonSets = []appsv1.DaemonSet{}
			},
			want: joinery.Denied, code: "nodeclass.not-found",
		},
	}
	healthy := healthyInput(t)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			input := healthy
			input.Node.Subnets = append([]joinery.Subnet{}, healthy.Node.Subnets...)
			c.change(&input)
			result := preflight.Run(input)
			assert.Equal(t, c.want, result.Verdict, "%v", result.Report)
			assert.Len(t, result.UsableSubnets, c.usable)
			if c.code != "" {
				var codes []string
				for _, finding := range result.Report {
					codes = append(codes, finding.Code)
				}
				assert.Contains(t, codes, c.code)
			}
		})
	}
}

func TestGateIsUsedOnlyIfTheAgentToleratesIt(t *testing.T) {
	gate := preflight.Gate{Taint: corev1.Taint{Key: "gate", Effect: corev1.TaintEffectNoSchedule}, DaemonSet: "kube-system/agent"}
	for toleration, want := range map[corev1.Toleration]string{
		{Operator: "Exists"}:                      "kube-system/agent",
		{Key: "gate"}:                             "kube-system/agent",
		{Key: "other", Operator: "Exists"}:        "",
		{Operator: "Exists", Effect: "NoExecute"}: "",
		{Key: "gate", Value: "x"}:                 "",
	} {
		var agent appsv1.DaemonSet
		agent.Namespace = "kube-system"
		agent.Name = "agent"
		agent.Spec.Template.Spec.Tolerations = []corev1.Toleration{toleration}
		got, _ := preflight.CheckGate(gate, joinery.CNI{}, []appsv1.DaemonSet{agent})
		assert.Equal(t, want, got, "%+v", toleration)
	}
}

func ExampleCheckSubnets() {
	subnets := []joinery.Subnet{{ID: "a", Name: "workers-1"}, {ID: "b", Name: "workers-2", AvailableIPs: 40}}
	withRoom, report := preflight.CheckSubnets(subnets, 1, nil)
	fmt.Println(withRoom, report[0].Message)
	// Output: [b] too few addresses are free in workers-1
}
