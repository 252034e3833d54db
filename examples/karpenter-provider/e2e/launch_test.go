package e2e

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func TestClassAndClaimBothLimitTheChoice(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.applyReady("large", minimalSpec+`, instanceRequirements: {minimumCPU: 4, minimumMemory: 16, maximumHourlyPrice: "$1"}`)
	w.applyReady("fixed", minimalSpec+", instanceProfile: mx2-2x16, subnet: other-workloads")
	w.applyReady("mainframe", "region: eu-de, vpc: eu-de-default-vpc, image: ibm-ubuntu-22-04-4-minimal-s390x-1, zone: eu-de-1")
	w.apply(pool("large", "large", in(corev1.LabelTopologyZone, "eu-de-3")), pool("fixed", "fixed"), pool("mainframe", "mainframe"),
		pods("large", 1), pods("fixed", 1), pods("mainframe", 1))
	w.untilRunning(3)

	var got []string
	for _, instance := range w.Cloud.Instances() {
		got = append(got, instance.Profile.Name+" "+instance.Address.String())
	}
	assert.ElementsMatch(t, []string{"bxf-4x16 10.243.128.4", "mx2-2x16 10.243.64.4", "bz2-2x8 10.243.0.4"}, got)
}

func TestRestartDuringAnUnclearCreateGivesOneNode(t *testing.T) {
	// The list lags, so the first provider cannot settle its lost reply; and the machine boots only after the restart.
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{PendingFor: 4 * time.Minute, Variants: ibmsim.Variants{ListLag: 2 * time.Minute}}})
	w.applyReady("default", minimalSpec)
	w.Cloud.Inject("create_instance", ibmsim.FaultLostReply)
	w.apply(pool("web", "default"), pods("web", 1))
	w.until("the create is repeated", func() bool { return w.Cloud.Calls()["create_instance"] > 1 })
	require.NoError(t, w.provider.Stop())
	require.Empty(t, w.claims()[0].Status.ProviderID)
	first := w.Cloud.Instances()[0]

	// The new provider would rather use another zone.
	w.apply(class("default", minimalSpec+", zone: eu-de-3"))
	w.Clock.Advance(2 * time.Minute)
	w.startProvider()
	w.until("the claim has its instance", func() bool { return strings.HasSuffix(w.claims()[0].Status.ProviderID, first.ID) })
	assert.Equal(t, "eu-de-1", w.claims()[0].Labels[corev1.LabelTopologyZone])
	assert.Equal(t, 1, w.Cloud.InstancesCreated())

	w.apply(class("default", minimalSpec))
	w.Clock.Advance(2 * time.Minute)
	w.untilRunning(1)
	assert.Equal(t, first.Name, w.nodes()[0].Name, "it joined with the token from before the restart")
}

func TestInstanceThatFailsForCapacityIsReplacedElsewhere(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.Cloud.SetSoldOut("cxf-2x4", "", true)
	w.applyReady("default", minimalSpec+", zone: eu-de-2")
	w.apply(pool("web", "default", in(corev1.LabelInstanceTypeStable, "cxf-2x4", "cx2-2x4")), pods("web", 1))
	w.untilRunning(1)

	assert.Equal(t, map[string]int{"cx2-2x4": 1}, w.count(corev1.LabelInstanceTypeStable))
	assert.Contains(t, w.events("InstanceFailed"), "(cxf-2x4 in eu-de-2) will not become a node: cannot_start_capacity")
	w.until("the failed instance is deleted", func() bool { return len(w.Cloud.Instances()) == 1 })
	assert.Equal(t, 2, w.Cloud.InstancesCreated())
}

func TestQuotaEndsTheClaimAndStallsNoOtherPool(t *testing.T) {
	account := ibmsim.DefaultAccount()
	account.Quotas.VCPUs = 8
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account}})
	w.applyReady("default", minimalSpec)
	w.apply(pool("big", "default", in(corev1.LabelInstanceTypeStable, "cx2-16x32", "cx2-32x64")), pods("big", 1))
	w.until("the claim ends", func() bool { return strings.Contains(w.events("InsufficientCapacityError"), "over quota") })

	w.apply(pool("small", "default"), pods("small", 1))
	w.untilRunning(1)
	assert.Equal(t, map[string]int{"small": 1}, w.count(karpv1.NodePoolLabelKey))
	assert.Equal(t, 2, w.Cloud.Calls()["create_instance"], "no larger profile and no other zone is tried against the quota")
}

func TestFullSubnetSendsThePodsToAnother(t *testing.T) {
	for name, late := range map[string]bool{"refused at once": false, "failed later": true} {
		t.Run(name, func(t *testing.T) {
			account := ibmsim.DefaultAccount()
			account.Subnets[0].CIDR, account.Subnets[0].UsedIPs = netip.MustParsePrefix("10.243.0.0/29"), 2
			w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account, Variants: ibmsim.Variants{SubnetFullAfterCreate: late}}})
			w.applyReady("default", minimalSpec)
			w.createByHand("takes-the-last-address", account.Subnets[0])
			w.apply(pool("web", "default"), pods("web", 1))
			w.untilRunning(1)

			assert.Equal(t, map[string]int{"eu-de-2": 1}, w.count(corev1.LabelTopologyZone))
			if late {
				assert.Contains(t, w.events("InstanceFailed"), "cannot_start_ip_address")
			} else {
				assert.Contains(t, w.events("InsufficientCapacityError"), "the subnet is full")
			}
		})
	}
}
