package joinery_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// filesEnding returns the content of the repository's files with the suffix, by path.
func filesEnding(t *testing.T, suffix string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(".")
	require.NoError(t, fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, suffix) {
			return err
		}
		content, err := fs.ReadFile(root, path)
		files[path] = string(content)
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages := filesEnding(t, ".md")
	link, heading, notInAnchor := regexp.MustCompile(`\]\(([^):]+)\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^a-z0-9 -]`)
	for path, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target, anchor, _ := strings.Cut(match[1], "#")
			if target = filepath.Join(filepath.Dir(path), target); strings.HasPrefix(match[1], "#") {
				target = path
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "%s links to %s", path, match[1])
		}
	}
}

func TestManualListsEveryFindingCode(t *testing.T) {
	var manual strings.Builder
	for _, page := range filesEnding(t, ".md") {
		manual.WriteString(page)
	}
	code := regexp.MustCompile(`(?:Add(?:Error|Warning|Info)|problem)\(\s*"([a-z]+\.[a-z0-9-]+)"`)
	for path, source := range filesEnding(t, ".go") {
		for _, match := range code.FindAllStringSubmatch(source, -1) {
			listed := strings.HasSuffix(path, "_test.go") || strings.Contains(manual.String(), "`"+match[1]+"`")
			assert.True(t, listed, "%s has the code %s", path, match[1])
		}
	}
}
