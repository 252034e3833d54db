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
		target  string
		os      joinery.OS
		feature cni.Feature
		want    cni.Support
	}{
		{"antrea 1.6", "", cni.FeatureICMP, cni.Unsupported},
		{"antrea v1.10.0+vmware.1", "", cni.FeatureICMP, cni.Supported},
		{"antrea", "linux", cni.FeatureEgressIP, cni.Supported},
		{"antrea", "windows", cni.FeatureEgressIP, cni.Unsupported},
		{"calico 3.28", "", cni.FeatureTiers, cni.Unsupported},
		{"calico 3.29", "windows", cni.FeatureTiers, cni.Unconfirmed},
		{"flannel", "", cni.FeatureNetworkPolicy, cni.Unsupported},
	} {
		rows, findings := cni.Capabilities(target(test.target).Target, test.os)
		require.NoError(t, findings.Err())
		support := map[cni.Feature]cni.Support{}
		for _, row := range rows {
			support[row.Feature] = row.Support
		}
		assert.Equal(t, test.want, support[test.feature], test)
	}
	for _, bad := range []string{"weave", "antrea 1.5", "calico new"} {
		_, report := cni.Capabilities(target(bad).Target, "")
		assert.Equal(t, []string{"cni.invalid-target"}, report.Codes(), bad)
	}
}

func TestMTUTakesOffTheOverhead(t *testing.T) {
	for _, test := range []struct {
		name       joinery.CNIName
		mode       joinery.CNIMode
		encryption joinery.Encryption
		underlay   cni.Underlay
		want       int
	}{
		{"calico", "bgp", "", cni.Underlay{}, 1500},
		{"calico", "ipip", "", cni.Underlay{MTU: 9000}, 8980},
		{"calico", "vxlan", "", cni.Underlay{IPv6: true}, 1430},
		{"calico", "vxlan", "wireguard", cni.Underlay{}, 1440},
		{"cilium", "vxlan", "ipsec", cni.Underlay{}, 1373},
		{"antrea", "gre", "ipsec", cni.Underlay{}, 1420},
		{"flannel", "wireguard", "wireguard", cni.Underlay{}, 1420},
		{"flannel", "udp", "", cni.Underlay{}, 1472},
		{"antrea", "gre", "", cni.Underlay{IPv6: true}, 0},
		{"calico", "geneve", "", cni.Underlay{}, 0},
		{"calico", "vxlan", "ipsec", cni.Underlay{}, 0},
		{"calico", "vxlan", "", cni.Underlay{MTU: 1300, IPv6: true}, 0},
	} {
		mtu, report := cni.MTU(joinery.CNI{Name: test.name, Mode: test.mode, Encryption: test.encryption}, test.underlay)
		assert.Equal(t, test.want, mtu, test)
		assert.Equal(t, test.want == 0, report.HasErrors(), test)
	}
}
