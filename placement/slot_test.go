package placement_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/placement"
)

func TestForgottenSlotExpires(t *testing.T) {
	w := newWorld(subnet("a", "1", 1))
	forgotten := w.reserve(t, placement.Request{})
	w.advance(10*time.Minute - 1)
	assert.Empty(t, w.OpenZones(placement.Request{}))
	w.advance(1)
	assert.Empty(t, w.Counts(""))
	w.reserve(t, placement.Request{})
	forgotten.Release()
	assert.Empty(t, w.OpenZones(placement.Request{}))
}

func TestCommitAfterExpiryStillCountsOnce(t *testing.T) {
	w := newWorld(subnet("a", "1", 2))
	late := w.reserve(t, placement.Request{})
	w.advance(time.Hour)
	late.Commit()
	late.Commit()
	late.Release()
	w.advance(time.Hour)
	assert.Equal(t, map[string]int{"1": 1}, w.Counts(""))
	assert.Contains(t, w.reserve(t, placement.Request{}).Reason(), "free addresses 1")
}

func TestRetryReplacesItsSlotAndARefusedRetryLosesNothing(t *testing.T) {
	w := newWorld(subnet("a", "1", 1), subnet("b", "2", 1))
	first, err := w.Reserve(placement.Request{ID: "x"})
	require.NoError(t, err)
	_, err = w.Reserve(placement.Request{ID: "x"})
	require.NoError(t, err)
	first.Release()
	_, err = w.Reserve(placement.Request{ID: "x", Zones: []string{"9"}})
	require.ErrorIs(t, err, placement.ErrNoRoom)
	assert.Equal(t, map[string]int{"1": 1}, w.Counts(""))
}

func TestRestartedPlacerCountsTheNodesThatItIsToldOf(t *testing.T) {
	w := threeZones(1)
	w.Add(placement.Node{ID: "old", Zone: "1"})
	w.Add(placement.Node{ID: "booting", Zone: "2"})
	assert.Equal(t, "3", w.reserve(t, placement.Request{}).Zone)
	assert.Equal(t, []string{"1", "2"}, w.OpenZones(placement.Request{}))
}

// stampede makes n reservations from 64 goroutines, and returns by subnet how many of them settle kept.
func stampede(t *testing.T, w *world, n int, settle func(*placement.Slot, string, *rand.Rand) (kept bool)) map[string]int {
	t.Helper()
	var mu sync.Mutex
	var wg sync.WaitGroup
	used := map[string]int{}
	for worker := range 64 {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(uint64(worker), 1)) //nolint:gosec // Tests must repeat.
			for i := worker; i < n; i += 64 {
				id := w.newID()
				slot, err := w.Reserve(placement.Request{ID: id})
				if assert.NoError(t, err) && settle(slot, id, random) {
					mu.Lock()
					used[slot.Subnet.ID]++
					mu.Unlock()
				}
			}
		})
	}
	wg.Wait()
	return used
}

func commit(slot *placement.Slot, _ string, _ *rand.Rand) bool {
	slot.Commit()
	return true
}

func skew(w *world) int {
	n := w.Counts("")
	return max(n["1"], n["2"], n["3"]) - min(n["1"], n["2"], n["3"])
}

func TestThousandConcurrentReservationsStayBalancedAndOverdrawNothing(t *testing.T) {
	// There are exactly 1,000 addresses, so any miscount shows.
	w := newWorld(subnet("a", "1", 330), subnet("a2", "1", 4), subnet("b", "2", 200), subnet("b2", "2", 133), subnet("c", "3", 333))
	assert.Equal(t, map[string]int{"a": 330, "a2": 4, "b": 200, "b2": 133, "c": 333}, stampede(t, w, 1000, commit))
	assert.Equal(t, 1, skew(w))
	assert.Empty(t, w.OpenZones(placement.Request{}))
}

func TestLaterLaunchesHealTheSkewThatFailuresLeft(t *testing.T) {
	w := threeZones(2000)
	used := stampede(t, w, 1000, func(slot *placement.Slot, id string, random *rand.Rand) bool {
		defer slot.Release()
		switch roll := random.IntN(10); {
		case roll == 0:
			return false
		case roll == 1 || slot.Zone == "2": // It fails after the create.
			slot.Commit()
			w.RecordFailure(slot.Zone)
			w.Remove(id)
			return false
		}
		slot.Commit()
		w.RecordSuccess(slot.Zone)
		return true
	})
	assert.Equal(t, map[string]int{"1": used["a"], "3": used["c"]}, w.Counts(""))
	require.Greater(t, skew(w), 1)

	w.advance(10 * time.Minute)
	stampede(t, w, 2*skew(w), commit)
	assert.LessOrEqual(t, skew(w), 1)
}

func BenchmarkReserve(b *testing.B) {
	for _, nodes := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			w := threeZones(1 << 20)
			w.launch(b, nodes/2, placement.Request{})
			for range nodes / 2 {
				w.reserve(b, placement.Request{}) // These stay in flight.
			}
			b.ReportAllocs()
			for b.Loop() {
				slot, err := w.Reserve(placement.Request{ID: "new"})
				if err != nil {
					b.Fatal(err)
				}
				slot.Release()
			}
		})
	}
}
