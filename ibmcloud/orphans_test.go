package ibmcloud

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// byPrefix goes by the start of the name.
type byPrefix struct{}

func (byPrefix) Uses(name, _ string) bool               { return strings.HasPrefix(name, "used") }
func (byPrefix) Launched(name string, _ time.Time) bool { return !strings.HasPrefix(name, "clone") }

func TestOnlyOldUnusedLaunchesThatKeepShowingAreOrphans(t *testing.T) {
	const owner Owner = "ours"
	start := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	old := start.Add(-time.Hour)
	instance := func(group string, createdAt time.Time) Instance {
		return Instance{ID: group, Name: owner.InstanceName(group, group), CreatedAt: createdAt}
	}
	volume := func(group string) Volume {
		return Volume{ID: group + "-volume", Tags: owner.VolumeTags(owner.InstanceName(group, group)), CreatedAt: old}
	}
	instances := []Instance{
		instance("lost", old), instance("used", old), instance("clone", old), instance("young", start), instance("undated", time.Time{}),
		{ID: "theirs", Name: Owner("theirs").InstanceName("lost", "lost"), CreatedAt: old},
	}
	volumes := []Volume{volume("gone"), volume("lost"), volume("used-gone"), volume("clone-gone")}
	now := start
	finder := &OrphanFinder{Owner: owner, Now: func() time.Time { return now }}
	find := func(instances []Instance, volumes []Volume) []string {
		due, _ := finder.Find(instances, volumes, byPrefix{})
		now = now.Add(orphanFor)
		var ids []string
		for _, orphan := range due {
			ids = append(ids, orphan.ID)
		}
		return ids
	}

	assert.Empty(t, find(instances, volumes), "one look")
	assert.Empty(t, find(nil, nil))
	assert.Empty(t, find(instances, volumes), "the evidence starts again after a look that lacked them")
	assert.Equal(t, []string{"lost", "gone-volume"}, find(instances, volumes))
	_, strangers := finder.Find(instances, volumes, byPrefix{})
	assert.Equal(t, []Instance{instance("clone", old)}, strangers)
}
