package network_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/network"
)

func TestTheGatewayIsTheSecondAddressWhateverItEndsIn(t *testing.T) {
	addresses, report := network.AddressesOf(cidr("10.2.0.128/26"))
	assert.Empty(t, report)
	assert.Equal(t, ip("10.2.0.129"), addresses.Gateway)
	assert.Equal(t, []string{"10.2.0.128", "10.2.0.129", "10.2.0.130", "10.2.0.131", "10.2.0.191"}, texts(addresses.Reserved))
	assert.EqualValues(t, 59, addresses.Usable)
}

func TestHostBitsAreClearedWithAWarning(t *testing.T) {
	addresses, report := network.AddressesOf(cidr("10.243.65.77/24"))
	assert.Equal(t, []string{"network.host-bits"}, report.Codes())
	assert.False(t, report.HasErrors())
	assert.Equal(t, cidr("10.243.65.0/24"), addresses.CIDR)
}

func TestWhatCannotBeASubnetIsRefused(t *testing.T) {
	for _, block := range []netip.Prefix{{}, cidr("10.0.0.0/30"), cidr("fd00::/8")} {
		_, report := network.AddressesOf(block)
		assert.Equal(t, []string{"network.bad-cidr"}, report.Codes())
	}
}

func TestOverlapsAreFound(t *testing.T) {
	for _, c := range []struct{ pods, services, want string }{
		{"2001:db8:42:0::/56", "2001:db8:42:1::/112", "2001:db8:42:1::/112 overlaps the pod range"},
		{"2001:db8:42:0::/64", "2001:db8:42:1::/112", ""},
		{"172.17.0.0/18", "172.21.0.0/16", ""},
		{"10.243.128.0/20", "172.21.0.0/16", "overlaps subnet workers-3"},
		{"172.17.0.0/18", "161.26.8.0/24", "overlaps IBM's service network"},
		{"169.254.0.0/17", "172.21.0.0/16", "overlaps the reserved range"},
	} {
		cluster := joinery.Cluster{PodCIDRs: []netip.Prefix{cidr(c.pods)}, ServiceCIDRs: []netip.Prefix{cidr(c.services)}}
		if report := network.CheckAddresses(threeZones().Subnets, cluster, netip.Addr{}); c.want == "" {
			assert.Empty(t, report)
		} else {
			assert.ErrorContains(t, report.Err(), c.want)
		}
	}
}

func TestAnAPIServerOnAReservedAddressIsRefused(t *testing.T) {
	for address, want := range map[string]string{
		"10.243.65.0": "reserved", "10.243.65.1": "gateway", "10.243.65.3": "reserved", "10.243.65.255": "from 10.243.65.4 to 10.243.65.254",
		"127.0.0.1": "another machine", "0.0.0.0": "another machine",
	} {
		assert.ErrorContains(t, network.CheckAddresses(threeZones().Subnets, joinery.Cluster{}, ip(address)).Err(), want)
	}
	for _, address := range []string{"10.243.65.4", "10.243.65.254", "10.243.129.1", "192.0.2.1"} {
		assert.Empty(t, network.CheckAddresses(threeZones().Subnets, joinery.Cluster{}, ip(address)))
	}
}
