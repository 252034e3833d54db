package launch

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// drain sends n launches through a queue to a cloud that takes one every interval, and returns when each was done or turned away.
func drain(t *testing.T, n int, interval, patience time.Duration) (done, turnedAway []time.Duration) {
	t.Helper()
	var (
		queue    launchQueue
		all      sync.WaitGroup
		mu       sync.Mutex
		start    = time.Now()
		nextFree = start
	)
	note := func(times *[]time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		*times = append(*times, time.Since(start))
	}
	for range n {
		all.Go(func() {
			if err := queue.enter(t.Context(), start.Add(patience)); err != nil {
				assert.ErrorIs(t, err, errTooLate)
				note(&turnedAway)
				return
			}
			defer queue.leave()
			mu.Lock()
			nextFree = nextFree.Add(interval)
			wait := time.Until(nextFree)
			mu.Unlock()
			time.Sleep(wait)
			note(&done)
		})
		synctest.Wait()
	}
	all.Wait()
	assert.Zero(t, queue.inFlight)
	return done, turnedAway
}

func TestLaunchesThatCanMakeItAllGoThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done, turnedAway := drain(t, 980, 200*time.Millisecond, 260*time.Second)
		assert.Len(t, done, 980)
		assert.Empty(t, turnedAway)
	})
}

func TestLaunchesThatCannotMakeItEndEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done, turnedAway := drain(t, 900, time.Second, 260*time.Second)
		assert.InDelta(t, 280, len(done), 10)
		assert.Less(t, done[len(done)-1], 5*time.Minute)
		assert.Equal(t, judgeAfter, turnedAway[600], "as soon as the speed is known")
	})
}

func TestWaitingLaunchesLeaveKarpenterSomeWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done, turnedAway := drain(t, 1100, time.Millisecond, time.Hour)
		assert.Len(t, done, 985)
		assert.Zero(t, turnedAway[len(turnedAway)-1])
	})
}

func TestCancelledLaunchKeepsNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queue launchQueue
		never := time.Now().Add(time.Hour)
		for range maxInFlight {
			require.NoError(t, queue.enter(t.Context(), never))
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, queue.enter(impatient, never), context.DeadlineExceeded)
		queue.leave()
		assert.Equal(t, maxInFlight-1, queue.inFlight)
	})
}
