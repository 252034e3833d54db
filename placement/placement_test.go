package placement_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/placement"
)

func subnet(id, zone string, free int) joinery.Subnet {
	return joinery.Subnet{ID: id, Zone: zone, AvailableIPs: free}
}

func newPlacer(subnets ...joinery.Subnet) *placement.Placer {
	placer := placement.New(placement.Options{Now: func() time.Time { return time.Unix(100, 0) }})
	placer.SetSubnets(subnets, time.Unix(0, 0))
	return placer
}

// burst commits n launches at once and counts them by subnet.
func burst(t *testing.T, placer *placement.Placer, n int) map[string]int {
	t.Helper()
	var mu sync.Mutex
	var wg sync.WaitGroup
	got := map[string]int{}
	for i := range n {
		wg.Go(func() {
			slot, err := placer.Reserve(placement.Request{ID: fmt.Sprint("new", i), Group: "web"})
			if !assert.NoError(t, err) {
				return
			}
			defer slot.Release()
			slot.Commit()
			mu.Lock()
			defer mu.Unlock()
			got[slot.Subnet.ID]++
		})
	}
	wg.Wait()
	return got
}

func TestBurstDoesNotOverdrawASubnet(t *testing.T) {
	got := burst(t, newPlacer(subnet("a", "z", 6), subnet("b", "z", 5)), 10)
	assert.Equal(t, map[string]int{"a": 6, "b": 4}, got)
}

func TestBurstEvensOutExistingNodesOfItsOwnGroup(t *testing.T) {
	placer := newPlacer(subnet("a", "1", 99), subnet("b", "2", 99), subnet("c", "3", 99))
	for i, zone := range []string{"1", "1", "1", "1", "2", "3"} {
		placer.Add(placement.Node{ID: fmt.Sprint(i), Group: "web", Zone: zone})
		placer.Add(placement.Node{ID: fmt.Sprint(i), Group: "web", Zone: zone})
		placer.Add(placement.Node{ID: fmt.Sprint("other", i), Group: "db", Zone: "2"})
	}
	assert.Equal(t, map[string]int{"b": 3, "c": 3}, burst(t, placer, 6))

	slot, err := placer.Reserve(placement.Request{ID: "pinned", Group: "web", Zones: []string{"3"}})
	require.NoError(t, err)
	assert.Equal(t, "3", slot.Zone)
}

func TestReleasedSlotIsFreeAgain(t *testing.T) {
	placer := newPlacer(subnet("a", "1", 1))
	slot, err := placer.Reserve(placement.Request{ID: "x"})
	require.NoError(t, err)
	_, err = placer.Reserve(placement.Request{ID: "y", Zones: []string{"1", "2"}})
	require.ErrorIs(t, err, placement.ErrNoRoom)
	require.ErrorContains(t, err, "1 has no free address, 2 has no allowed subnet")

	slot.Release()
	assert.Equal(t, []string{"1"}, placer.OpenZones(placement.Request{}))
}

func TestReadThatBeganBeforeALaunchDoesNotHideIt(t *testing.T) {
	placer := newPlacer(subnet("a", "1", 1))
	burst(t, placer, 1)
	placer.SetSubnets([]joinery.Subnet{subnet("a", "1", 1)}, time.Unix(99, 0))
	assert.Empty(t, placer.OpenZones(placement.Request{}))
	placer.SetSubnets([]joinery.Subnet{subnet("a", "1", 1)}, time.Unix(101, 0))
	assert.NotEmpty(t, placer.OpenZones(placement.Request{}))
}

func TestFullSubnetStaysClosedUntilALaterRead(t *testing.T) {
	placer := newPlacer(subnet("a", "1", 9))
	placer.MarkFull("a")
	placer.SetSubnets([]joinery.Subnet{subnet("a", "1", 9)}, time.Unix(99, 0))
	assert.Empty(t, placer.OpenZones(placement.Request{}))
}
