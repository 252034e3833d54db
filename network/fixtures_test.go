package network_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/network"
)

var (
	cidr      = netip.MustParsePrefix
	ip        = netip.MustParseAddr
	apiServer = netip.MustParseAddrPort("10.243.65.4:6443")
	vxlan     = joinery.CNI{Name: "calico", Mode: "vxlan", Typha: true}
	bgp       = joinery.CNI{Name: "calico", Mode: "bgp", Typha: true}
	common    = network.Traffic{Protocol: network.ICMPTCPUDP}
)

func traffic(text string) network.Traffic {
	parsed, err := network.ParseTraffic(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func allowAll() []network.ACLRule {
	return []network.ACLRule{
		{ID: "in", Action: network.Allow, Direction: network.Inbound, Traffic: common},
		{ID: "out", Action: network.Allow, Direction: network.Outbound, Traffic: common},
	}
}

// threeZones is a healthy VPC with an API server and a worker in the group "open", and an empty group "k8s".
func threeZones() network.Network {
	subnet := func(name, zone, block string) joinery.Subnet {
		return joinery.Subnet{ID: name, Name: name, VPC: "vpc", Zone: zone, CIDR: cidr(block), NetworkACL: "acl", RoutingTable: "table", PublicGateway: "gateway"}
	}
	return network.Network{
		VPCs: []network.VPC{{ID: "vpc", Name: "prod", DefaultSecurityGroup: "open"}},
		Subnets: []joinery.Subnet{
			subnet("workers-1", "eu-de-1", "10.243.0.0/24"), subnet("control-plane", "eu-de-2", "10.243.65.0/24"),
			subnet("other", "eu-de-2", "10.243.64.0/24"), subnet("workers-3", "eu-de-3", "10.243.128.0/18"),
		},
		SecurityGroups: []network.SecurityGroup{
			{ID: "open", VPC: "vpc", Rules: []network.Rule{
				{ID: "members", Direction: network.Inbound, Traffic: common, Remote: network.Remote{Group: "open"}},
				{ID: "anywhere", Direction: network.Outbound, Traffic: common},
			}},
			{ID: "k8s", VPC: "vpc"},
		},
		ACLs:          []network.ACL{{ID: "acl", Rules: allowAll()}},
		RoutingTables: []network.RoutingTable{{ID: "table"}},
		Interfaces: []network.Interface{
			{Name: "api", Address: apiServer.Addr(), Subnet: "control-plane", SecurityGroups: []string{"open"}},
			{Name: "worker", Address: ip("10.243.0.4"), Subnet: "workers-1", SecurityGroups: []string{"open"}},
		},
	}
}

// bare is threeZones before it has any machine.
func bare() network.Network {
	n := threeZones()
	n.Interfaces = nil
	return n
}

func read(t *testing.T, paths ...string) network.Network {
	t.Helper()
	var files []joinery.File
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		files = append(files, joinery.File{Name: path, Data: data})
	}
	n, report := network.Read(files)
	require.NoError(t, report.Err())
	return n
}

func filesOf(texts ...string) (files []joinery.File) {
	for _, text := range texts {
		files = append(files, joinery.File{Name: "f", Data: []byte(text)})
	}
	return files
}

// dumps returns the sample VPC's files, less those named.
func dumps(t *testing.T, without ...string) (paths []string) {
	t.Helper()
	all, err := filepath.Glob("testdata/vpc/*.json")
	require.NoError(t, err)
	for _, path := range all {
		if !strings.Contains(" "+strings.Join(without, " ")+" ", " "+strings.TrimSuffix(filepath.Base(path), ".json")+" ") {
			paths = append(paths, path)
		}
	}
	return paths
}

func check(t *testing.T, n network.Network, from, to, port string) network.Decision {
	t.Helper()
	decision, report := n.Check(network.Query{From: from, To: to, Traffic: traffic(port)})
	require.NoError(t, report.Err())
	return decision
}

func texts[T interface{ String() string }](items []T) (all []string) {
	for _, item := range items {
		all = append(all, item.String())
	}
	return all
}
