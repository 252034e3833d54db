package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/instancetype"
)

const stockImage = "ibm-ubuntu-24-04-2-minimal-amd64-1"

// addImage adds a copy of the stock image, under the name.
func addImage(account *ibmsim.Account, name string, change func(*ibmsim.Image)) {
	image := account.Images[0]
	image.ID = "id-of-" + name
	image.Name = name
	change(&image)
	account.Images = append(account.Images, image)
}

func TestBootVolumeIsNeverSmallerThanStatedOrTheImageNeeds(t *testing.T) {
	account := ibmsim.DefaultAccount()
	for name, minimum := range map[string]int{"slim": 10, "fat": 150} {
		addImage(&account, name, func(image *ibmsim.Image) {
			image.Custom = true
			image.MinimumGB = minimum
		})
	}
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account}})
	w.apply(class("small", specWith(stockImage, "fat")+", blockDeviceMappings: [{rootVolume: true, volumeSpec: {capacity: 100}}]"))
	for _, name := range []string{"slim", "fat"} {
		w.applyReady(name, specWith(stockImage, name))
		w.apply(pool(name, name), pods(name, 1))
	}
	w.untilRunning(2)

	var sizes []int
	for _, volume := range w.Cloud.Volumes() {
		sizes = append(sizes, volume.SizeGB)
	}
	require.ElementsMatch(t, []int{100, 150}, sizes)
	for _, claim := range w.claims() {
		promised := claim.Status.Capacity.StorageEphemeral().Value()
		assert.Equal(t, claim.Spec.NodeClassRef.Name == "fat", promised > 100e9, claim.Name)
	}
	assert.Contains(t, w.problem("small", v1alpha1.ConditionLaunchOptionsReady), "at least 150 GB")
}

func TestSelectorTakesTheLatestAvailableImage(t *testing.T) {
	account := ibmsim.DefaultAccount()
	for name, year := range map[string]int{"ibm-ubuntu-24-04-6-minimal-amd64-1": 2024, "ibm-ubuntu-24-04-4-minimal-amd64-6": 2026} {
		addImage(&account, name, func(image *ibmsim.Image) { image.CreatedAt = time.Date(year, 7, 21, 0, 0, 0, 0, time.UTC) })
	}
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account}})
	w.applyReady("default", specWith("image: "+stockImage, "imageSelector: {os: ubuntu, majorVersion: '24'}"))
	assert.Equal(t, "ibm-ubuntu-24-04-4-minimal-amd64-6", w.class("default").Status.Image.Name)
}

func TestProfilesThatWouldNotWorkAreNeverTried(t *testing.T) {
	account := ibmsim.DefaultAccount()
	for name, confidential := range map[string]bool{"bx9dc-2x8": true, "hx4a-2x8": false} {
		account.Profiles = append(account.Profiles, ibmsim.Profile{
			Name:         name,
			Architecture: "amd64",
			VCPUs:        2,
			MemoryGiB:    8,
			Zones:        account.Zones,
			HourlyPrice:  joinery.PriceFromNanos(1e6),
			Confidential: confidential,
		})
	}
	addImage(&account, "for-gpus", func(image *ibmsim.Image) { image.MinimumGPUs = 1 })
	account.PlacementTargets = []ibmsim.PlacementTarget{{ID: "host-1", Name: "host", Zone: "eu-de-1", Profiles: []string{"mx2-2x16"}}}
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account}})
	w.applyReady("default", minimalSpec)
	w.applyReady("gpu", specWith(stockImage, "for-gpus"))
	w.applyReady("host", minimalSpec+", placementTarget: host")
	w.apply(
		pool("plain", "default"), pods("plain", 1),
		pool("asks", "default", in(v1alpha1.LabelInstanceFamily, "bx9dc")), pods("asks", 1),
		pool("gpu", "gpu"), pods("gpu", 1),
		pool("host", "host"), pods("host", 1),
	)
	w.untilRunning(4)

	want := map[string]int{cheapestProfile: 1, "bx9dc-2x8": 1, "gx3-16x80x1l4": 1, "mx2-2x16": 1}
	assert.Equal(t, want, w.count(corev1.LabelInstanceTypeStable))
	assert.Equal(t, 4, w.Cloud.Calls()["create_instance"])
}

func TestSubnetThatIsBeingDeletedGetsNoNode(t *testing.T) {
	account := ibmsim.DefaultAccount()
	account.Subnets[0].Status = "deleting"
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{Account: &account}})
	w.applyReady("default", minimalSpec)
	assert.Contains(t, w.says("default", v1alpha1.ConditionSubnetsReady), "deleting")
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	assert.Equal(t, 1, w.Cloud.Calls()["create_instance"])
}

func TestFailedAndSuspendedInstancesAreReplaced(t *testing.T) {
	w := newWorldWithNode(t)
	for state, reason := range map[string]string{"failed": "failed_registration", "suspended": "resource_suspended_by_provider"} {
		broken := w.Cloud.Instances()[0]
		w.Cloud.SetLifecycle(broken.ID, state, reason)
		w.untilLater("the "+state+" instance is replaced", func() bool {
			return !slices.Contains(w.instanceNames(), broken.Name) && w.running() == 1
		})
		assert.Contains(t, w.events("InstanceInterrupted"), reason)
	}
}

func TestPreemptedInstanceThatIsAlreadyGoneClosesItsOffering(t *testing.T) {
	w := newWorld(t, sandbox.Options{Cloud: ibmsim.Options{DeletingFor: time.Nanosecond}})
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default", in("karpenter.sh/capacity-type", "spot")), pods("web", 1))
	w.untilRunning(1)
	preempted := w.Cloud.Instances()[0]
	w.Cloud.StopInstance(preempted.ID, "stopped_by_preemption")

	w.until("there is a replacement", func() bool {
		w.Clock.Advance(200 * time.Millisecond)
		return w.Cloud.InstancesCreated() == 2
	})
	assert.Contains(t, w.events("InstanceInterrupted"), "no longer exists")
	shortage := instancetype.Offering{Type: preempted.Profile.Name, Zone: preempted.Zone, CapacityType: instancetype.Spot}
	assert.True(t, w.provider.Account.Region("eu-de").Shortages.Has(shortage))
}
