package promises

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recorded(t *testing.T) baseline {
	t.Helper()
	b := baseline{filepath.Join(t.TempDir(), "go.txt"), "1.0.0"}
	require.NoError(t, held(b, Set{"Old": {"func()"}}, modeForce))
	return b
}

func held(b baseline, current Set, m mode) error {
	_, err := b.hold(current, m)
	return err
}

func TestRecordingDropsAPromiseOnlyByForce(t *testing.T) {
	b, renamed := recorded(t), Set{"New": {"func()"}}
	assert.ErrorContains(t, held(b, renamed, modeRecord), "Old is gone")
	assert.ErrorContains(t, held(b, renamed, modeCheck), "Old is gone", "the file is as it was")

	note, err := b.hold(renamed, modeForce)
	require.NoError(t, err)
	assert.Contains(t, note, "Old is gone")
	assert.NoError(t, held(b, renamed, modeCheck))
}

func TestAdditionsWaitOnlyUntilAReleaseOrUntilThereAreMany(t *testing.T) {
	b, current := recorded(t), Set{"Old": {"func()"}}
	for i := range maxUnrecorded {
		current.add(fmt.Sprint("New", i))
	}
	assert.NoError(t, held(b, current, modeCheck))
	assert.ErrorContains(t, held(baseline{b.path, "1.1.0"}, current, modeCheck), "not recorded for release 1.1.0")

	current.add("OneMore")
	assert.ErrorContains(t, held(b, current, modeCheck), "run `make baseline`")
	require.NoError(t, held(b, current, modeRecord))
	assert.NoError(t, held(b, current, modeCheck))
	delete(current, "OneMore")
	assert.ErrorContains(t, held(b, current, modeCheck), "OneMore is gone")
}

func TestCheckCannotPassForLackOfInput(t *testing.T) {
	b, current := recorded(t), Set{"Old": {"func()"}}
	assert.ErrorContains(t, held(b, Set{}, modeForce), "nothing was found")
	assert.ErrorContains(t, held(b, current, "1"), "want check, record or force")
	require.NoError(t, os.Remove(b.path))
	assert.ErrorIs(t, held(b, current, modeCheck), os.ErrNotExist)
	assert.ErrorIs(t, held(b, current, modeRecord), os.ErrNotExist)
}

func TestFrozenFileCannotChangeOrGo(t *testing.T) {
	list := func(files map[string]string) Set {
		set, err := frozenFiles(writeTree(t, files))
		require.NoError(t, err)
		return set
	}
	const plan, later, golden = "network/testdata/frozen/plan-1.json", "network/testdata/frozen/plan-2.json", "network/testdata/plan.tf"
	before := list(map[string]string{plan: "1", golden: "1"})
	change{want: plan + " had [sha256="}.judge(t, before, list(map[string]string{plan: "2"}))
	change{want: plan + " is gone"}.judge(t, before, list(map[string]string{later: "1"}))
	change{}.judge(t, before, list(map[string]string{plan: "1", later: "2", golden: "2"}))
}
