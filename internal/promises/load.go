package promises

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// load type-checks the packages from source, and takes their dependencies from the build cache.
func load(dir string, patterns ...string) ([]*packages.Package, error) {
	const needed = packages.NeedName | packages.NeedModule | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: needed}, patterns...)
	errs := []error{err}
	for _, pkg := range loaded {
		for _, problem := range pkg.Errors {
			errs = append(errs, problem)
		}
	}
	return loaded, errors.Join(errs...)
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }
