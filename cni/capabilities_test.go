package cni_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni"
)

func TestCapabilitiesFollowTheVersionAndTheOS(t *testing.T) {
	for _, test := range []struct {
		target, os string
		feature    cni.Feature
		want       cni.Support
	}{
		{"antrea 1.6", "", cni.FeatureICMP, cni.Unsupported},
		{"antrea v1.10.0+vmware.1", "", cni.FeatureICMP, cni.Supported},
		{"antrea", "linux", cni.FeatureEgressIP, cni.Supported},
		{"antrea", "windows", cni.FeatureEgressIP, cni.Unsupported},
		{"calico 3.28", "", cni.FeatureTiers, cni.Unsupported},
		{"calico 3.29", "windows", cni.FeatureTiers, cni.Unconfirmed},
		{"flannel", "", cni.FeatureNetworkPolicy, cni.Unsupported},
	} {
		rows, err := cni.Capabilities(target(test.target).Target, test.os)
		require.NoError(t, err)
		support := map[cni.Feature]cni.Support{}
		for _, row := range rows {
			support[row.Feature] = row.Support
		}
		assert.Equal(t, test.want, support[test.feature], test)
	}
	for _, bad := range []string{"weave", "antrea 1.5", "calico new"} {
		_, err := cni.Capabilities(target(bad).Target, "")
		assert.Error(t, err, bad)
	}
}

func TestMTUTakesOffTheOverhead(t *testing.T) {
	for _, test := range []struct {
		name     joinery.CNIName
		mode     joinery.CNIMode
		underlay cni.Underlay
		want     int
	}{
		{"calico", "bgp", cni.Underlay{}, 1500},
		{"calico", "ipip", cni.Underlay{MTU: 9000}, 8980},
		{"calico", "vxlan", cni.Underlay{IPv6: true}, 1430},
		{"calico", "vxlan", cni.Underlay{Encryption: "wireguard"}, 1440},
		{"cilium", "vxlan", cni.Underlay{Encryption: "ipsec"}, 1373},
		{"antrea", "gre", cni.Underlay{Encryption: "ipsec"}, 1420},
		{"flannel", "udp", cni.Underlay{}, 1472},
		{"antrea", "gre", cni.Underlay{IPv6: true}, 0},
		{"calico", "geneve", cni.Underlay{}, 0},
		{"calico", "vxlan", cni.Underlay{Encryption: "ipsec"}, 0},
		{"calico", "vxlan", cni.Underlay{MTU: 1300, IPv6: true}, 0},
	} {
		mtu, err := cni.MTU(joinery.CNI{Name: test.name, Mode: test.mode}, test.underlay)
		assert.Equal(t, test.want, mtu, test)
		assert.Equal(t, test.want == 0, err != nil, test)
	}
}
