package instancetype

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/suggest"
)

// minNodeMemoryGiB is kubeadm's stated minimum for a machine. Below it the kubelet and runtime leave pods next to nothing.
const minNodeMemoryGiB = 2

// Requirements narrow a catalogue. The zero value allows every type that can be a node.
type Requirements struct {
	// Names allows only these types.
	Names        []string
	Architecture string
	MinCPU       int
	MinMemoryGiB int
	// MaxHourlyPrice is a limit if it is known. A type of unknown price never passes one.
	MaxHourlyPrice joinery.Price
}

// requirement is one field of Requirements. An unset one admits everything.
type requirement struct {
	admits   func(*Requirements, *Type) bool
	describe func(*Requirements) string
}

func requirements() []requirement {
	return []requirement{{
		func(r *Requirements, t *Type) bool { return len(r.Names) == 0 || slices.Contains(r.Names, t.Name) },
		func(r *Requirements) string { return "name " + strings.Join(r.Names, " or ") },
	}, {
		func(_ *Requirements, t *Type) bool { return t.MemoryGiB >= minNodeMemoryGiB },
		func(*Requirements) string { return fmt.Sprintf("the %d GiB that a node needs", minNodeMemoryGiB) },
	}, {
		func(r *Requirements, t *Type) bool { return r.Architecture == "" || t.Architecture == r.Architecture },
		func(r *Requirements) string { return "architecture " + r.Architecture },
	}, {
		func(r *Requirements, t *Type) bool { return t.CPU >= r.MinCPU },
		func(r *Requirements) string { return fmt.Sprintf("at least %d vCPUs", r.MinCPU) },
	}, {
		func(r *Requirements, t *Type) bool { return t.MemoryGiB >= r.MinMemoryGiB },
		func(r *Requirements) string { return fmt.Sprintf("at least %d GiB", r.MinMemoryGiB) },
	}, {
		func(r *Requirements, t *Type) bool { return t.HourlyPrice.Compare(r.MaxHourlyPrice) <= 0 },
		func(r *Requirements) string { return "at most $" + r.MaxHourlyPrice.String() + " an hour" },
	}}
}

// Select returns the types that meet the requirements, in the order of Types.
func (c *Catalog) Select(r Requirements) []Type {
	fits := c.Types()
	for _, req := range requirements() {
		fits = slices.DeleteFunc(fits, func(t Type) bool { return !req.admits(&r, &t) })
	}
	return fits
}

// Check reports names that the catalogue lacks and, when nothing fits, which requirement removed what.
func (c *Catalog) Check(r Requirements) joinery.Report {
	var report joinery.Report
	for _, name := range r.Names {
		if _, ok := c.byName[name]; !ok {
			names := make([]string, len(c.types))
			for i, t := range c.types {
				names[i] = t.Name
			}
			report.AddError("instancetype.unknown", "", fmt.Sprintf("there is no profile %q", name), suggest.Fix(name, names))
		}
	}
	left := c.Types()
	steps := []string{fmt.Sprintf("of %d profiles", len(left))}
	for _, req := range requirements() {
		before := len(left)
		left = slices.DeleteFunc(left, func(t Type) bool { return !req.admits(&r, &t) })
		if len(left) < before {
			steps = append(steps, fmt.Sprintf("%s leaves %d", req.describe(&r), len(left)))
		}
	}
	if len(left) == 0 && len(report) == 0 {
		report.AddError("instancetype.none-fits", "", "no profile fits: "+strings.Join(steps, ", "), "relax the last of these")
	}
	return report
}
