// Package suggest finds the valid values nearest to a mistaken one.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const shortestFragment = 6

// Nearest returns at most n of the valid values, the closest to got first.
func Nearest(got string, valid []string, n int) []string {
	distance := make(map[string]int, len(valid))
	for _, v := range valid {
		distance[v] = levenshtein.ComputeDistance(strings.ToLower(got), strings.ToLower(v))
		if len(got) >= shortestFragment && strings.Contains(v, got) {
			distance[v] -= len(v) // A part of a long name, such as "ubuntu-24", is far from it by edits alone.
		}
	}
	sorted := slices.Clone(valid)
	slices.SortFunc(sorted, func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
	sorted = slices.Compact(sorted)
	return sorted[:min(n, len(sorted))]
}

// Fix words the three nearest values as a finding's fix.
func Fix(got string, valid []string) string {
	if len(valid) == 0 {
		return "there is none to choose from"
	}
	return "nearest valid: " + strings.Join(Nearest(got, valid, 3), ", ")
}
