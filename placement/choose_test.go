package placement_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/placement"
)

func TestChooseTakesTheCheapestOfferThatCanBePlaced(t *testing.T) {
	cheap := joinery.Offer{Profile: "cheap", HourlyPrice: joinery.PriceFromNanos(1), Zones: []string{"a", "b", "full"}, SoldOut: []string{"a"}}
	dear := joinery.Offer{Profile: "dear", HourlyPrice: joinery.PriceFromNanos(2)}
	unpriced := joinery.Offer{Profile: "unpriced"}
	choose := func(request placement.Request, offers ...joinery.Offer) (string, error) {
		placer := placement.New(placement.Options{})
		placer.SetSubnets([]joinery.Subnet{{ID: "a", Zone: "a", AvailableIPs: 90}, {ID: "b", Zone: "b", AvailableIPs: 9}, {ID: "full", Zone: "full"}}, time.Now())
		request.ID = "node"
		offer, slot, err := placer.Choose(request, offers)
		if err != nil {
			return "", err
		}
		return offer.Profile + " in " + slot.Zone, nil
	}
	for want, requests := range map[string][]placement.Request{
		"cheap in b": {{}, {Strategy: placement.CostOptimized}},
		"dear in a":  {{Zones: []string{"a", "full"}}, {Strategy: placement.AvailabilityFirst}},
	} {
		for _, request := range requests {
			got, err := choose(request, unpriced, dear, cheap)
			require.NoError(t, err)
			assert.Equal(t, want, got, "%+v", request)
		}
	}
	for _, zone := range []string{"a", "full"} {
		_, err := choose(placement.Request{Zones: []string{zone}}, cheap)
		require.ErrorIs(t, err, placement.ErrNoRoom)
	}
	_, err := choose(placement.Request{})
	assert.ErrorIs(t, err, placement.ErrNoRoom, "no offers allow nothing")
}

func ExamplePlacer_Choose() {
	placer := placement.New(placement.Options{})
	placer.SetSubnets([]joinery.Subnet{{ID: "a", Zone: "eu-de-1", AvailableIPs: 9}, {ID: "b", Zone: "eu-de-2", AvailableIPs: 9}}, time.Now())
	// The Offers method of an instancetype.Catalog makes these.
	offers := []joinery.Offer{{Profile: "bx2-2x8", SoldOut: []string{"eu-de-1"}}}

	offer, slot, err := placer.Choose(placement.Request{ID: "web-1"}, offers)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer slot.Release()
	fmt.Println(offer.Profile, "in", slot.Zone)
	// Output: bx2-2x8 in eu-de-2
}
