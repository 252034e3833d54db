package promises

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// frozenFiles lists the fixtures in directories named testdata/frozen, so that none is edited to make a test pass.
func frozenFiles(root string) (Set, error) {
	set, files := Set{}, os.DirFS(root)
	return set, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || !strings.Contains("/"+path, "/testdata/frozen/"):
			return nil
		}
		content, err := fs.ReadFile(files, path)
		set.add(path, fmt.Sprintf("sha256=%x", sha256.Sum256(content)))
		return err
	})
}
