package plan

import (
	"fmt"
	"slices"

	"github.com/joinery/joinery"
)

// Object is a manifest to write. Its body marshals to the fields beside apiVersion, kind and metadata.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	Body                              any
}

// Spec is the body of most objects.
type Spec[T any] struct {
	Spec T `json:"spec"`
}

// Output collects what a renderer makes and has to say.
type Output struct {
	// Nearest accepts forms that differ from the intent.
	Nearest bool
	Objects []Object
	Report  joinery.Report
	// Approximate is set once such a form has been used.
	Approximate bool
}

// Add appends a cluster-wide object with a spec.
func Add[T any](out *Output, apiVersion, kind, name string, spec T) {
	out.Objects = append(out.Objects, Object{APIVersion: apiVersion, Kind: kind, Name: name, Body: Spec[T]{spec}})
}

// Inexact refuses what the target can only come near to, unless that is accepted. The renderer goes on with the near form.
func (out *Output) Inexact(path, why, nearest string) {
	out.Approximate = true
	if out.Nearest {
		out.say(joinery.Finding{Severity: joinery.SeverityWarning, Code: "cni.approximated", Path: path, Message: why + "; " + nearest})
	} else {
		out.say(joinery.Finding{Severity: joinery.SeverityError, Code: "cni.not-exact", Path: path, Message: why,
			Fix: "change the intent or the target, or accept the nearest form (--nearest), in which " + nearest})
	}
}

// Impossible refuses what the target has no near form for.
func (out *Output) Impossible(path, why, fix string) {
	out.say(joinery.Finding{Severity: joinery.SeverityError, Code: "cni.not-expressible", Path: path, Message: why, Fix: fix})
}

func (out *Output) say(finding joinery.Finding) {
	if !slices.Contains(out.Report, finding) {
		out.Report = append(out.Report, finding)
	}
}

// PartName names one of the objects that a policy becomes.
func PartName(name string, index, count int) string {
	if count == 1 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, index+1)
}
