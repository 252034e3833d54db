package promises

import (
	"path/filepath"
	"testing"
)

func TestPromisedGoAPI(t *testing.T) {
	Keep(t, "go", func(root string) (Set, error) {
		loaded, err := load(root, "./...")
		return goAPI(loaded), err
	})
}

func TestPromisedFindingCodes(t *testing.T) { Keep(t, "codes", findingCodes) }

func TestPromisedCRD(t *testing.T) {
	Keep(t, "crd", func(root string) (Set, error) { return customResources(filepath.Join(root, chartDir)) })
}

func TestPromisedHelmValues(t *testing.T) {
	Keep(t, "helm", func(root string) (Set, error) { return helmValues(filepath.Join(root, chartDir)) })
}

func TestPromisedFrozenFiles(t *testing.T) { Keep(t, "frozen", frozenFiles) }
