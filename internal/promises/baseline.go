package promises

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// mode is the value of JOINERY_PROMISES.
type mode string

const (
	modeCheck  mode = "check"
	modeRecord mode = "record"
	modeForce  mode = "force"
)

// maxUnrecorded is how many additions to one baseline may wait for the next release.
const maxUnrecorded = 50

const chartDir = "examples/karpenter-provider/chart"

// Keep holds a set to baseline/<name>.txt, or records it there. List gets the repository's root.
// The test is skipped unless `make promises` or `make baseline` runs it, since listing needs a build of every package.
func Keep(t *testing.T, name string, list func(root string) (Set, error)) {
	t.Helper()
	m := mode(os.Getenv("JOINERY_PROMISES"))
	if m == "" {
		t.Skip("run by `make promises`")
	}
	goMod, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	require.NoError(t, err)
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	var chart struct {
		Version string `json:"version"`
	}
	require.NoError(t, readYAML(filepath.Join(root, chartDir, "Chart.yaml"), &chart))
	current, err := list(root)
	require.NoError(t, err)
	note, err := baseline{filepath.Join(root, "baseline", name+".txt"), chart.Version}.hold(current, m)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%s: %s", name, note)
}

// baseline is a file whose first line names the release that was being made when it was recorded.
type baseline struct{ path, release string }

func (b baseline) header() string {
	return "# Recorded by `make baseline` for " + b.release + ". See docs/compatibility.md."
}

func (b baseline) hold(current Set, m mode) (note string, err error) {
	if m != modeCheck && m != modeRecord && m != modeForce {
		return "", fmt.Errorf("JOINERY_PROMISES is %q: want check, record or force", m)
	}
	if len(current) == 0 {
		return "", errors.New("nothing was found to promise, so the listing is broken")
	}
	text, err := os.ReadFile(b.path)
	if err != nil && (m != modeForce || !errors.Is(err, fs.ErrNotExist)) {
		return "", fmt.Errorf("%w: restore it, or start a new one with `make baseline FORCE=1`", err)
	}
	header, body, _ := strings.Cut(string(text), "\n")
	recorded := parse(body)
	broken, added := breaks(recorded, current), additions(recorded, current)
	switch {
	case len(broken) > 0 && m != modeForce:
		return "", fmt.Errorf("broken promises of %s:%s\nKeep the old beside the new. `make baseline FORCE=1` drops a promise", filepath.Base(b.path), indent(broken))
	case m != modeCheck:
		note = fmt.Sprintf("%d recorded, %d dropped%s", len(current), len(broken), indent(broken))
		return note, os.WriteFile(b.path, []byte(b.header()+"\n"+current.String()), 0o600)
	case strings.TrimSpace(header) != b.header():
		return "", fmt.Errorf("%s was not recorded for release %s: run `make baseline`", filepath.Base(b.path), b.release)
	case len(added) > maxUnrecorded:
		return "", fmt.Errorf("%s lacks %d additions, and at most %d may wait: run `make baseline`", filepath.Base(b.path), len(added), maxUnrecorded)
	}
	return fmt.Sprintf("%d kept, %d not yet recorded%s", len(recorded), len(added), indent(added)), nil
}

func indent(lines []string) string { return strings.Join(append([]string{""}, lines...), "\n  ") }

func readYAML[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
