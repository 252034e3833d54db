package nodeclass

import (
	"fmt"
	"slices"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/internal/suggest"
)

// lookUp finds an item by ID or name, or reports the field with the nearest valid values.
func lookUp[T any](report *joinery.Report, field, what, wanted string, items []T, identify func(T) v1alpha1.Resource) (found T, ok bool) {
	if i := slices.IndexFunc(items, func(item T) bool { r := identify(item); return r.ID == wanted || r.Name == wanted }); i >= 0 {
		return items[i], true
	}
	var valid []string
	for _, item := range items {
		// Of each item's two spellings, the one more like what was written.
		r := identify(item)
		if suggest.Nearest(wanted, []string{r.Name, r.ID}, 1)[0] == r.ID {
			valid = append(valid, r.ID+" ("+r.Name+")")
		} else {
			valid = append(valid, r.Name)
		}
	}
	report.AddError("nodeclass.not-found", field, fmt.Sprintf("there is no %s %q", what, wanted), suggest.Fix(wanted, valid))
	return found, false
}
