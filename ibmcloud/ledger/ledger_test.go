package ledger

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes/fake"
)

var ourVPC = VPC{Region: "eu-de", ID: "r010-ours"}

// Clusters have this stored, so it must stay readable.
func TestStoredFormIsReadWhole(t *testing.T) {
	stored := map[string]string{"ownedBefore": "2026-12-01T10:00:00Z", "vpc.eu-de.r010-ours": "web-a\nweb-b\n"}
	want := Contents{
		Launches:    map[string]VPC{"web-a": ourVPC, "web-b": ourVPC},
		OwnedBefore: time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC),
	}
	assert.Equal(t, want, decode(stored))
	assert.Equal(t, stored, encode(want))
}

func TestConcurrentLaunchesAreAllThereForTheNextProcess(t *testing.T) {
	ctx := t.Context()
	configMaps := fake.NewClientset().CoreV1().ConfigMaps("karpenter")
	upgradedAt := time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)
	first := &Ledger{ConfigMaps: configMaps}
	require.NoError(t, first.Start(ctx, upgradedAt))
	var launches sync.WaitGroup
	for i := range 50 {
		launches.Go(func() { assert.NoError(t, first.Record(ctx, map[string]VPC{fmt.Sprint("web-", i): ourVPC})) })
	}
	launches.Wait()
	require.NoError(t, first.Forget(ctx, []string{"web-0"}))

	next := &Ledger{ConfigMaps: configMaps}
	require.NoError(t, next.Start(ctx, upgradedAt.Add(time.Hour)))
	contents, err := next.Read(ctx)
	require.NoError(t, err)
	assert.Len(t, contents.Launches, 49)
	assert.False(t, contents.Has("web-0"))
	assert.Equal(t, upgradedAt, contents.OwnedBefore, "a later start must not take a clone's launches for its own")
}
