package instance

import (
	"context"
	"errors"
	"slices"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ledger"
)

type job int

const (
	jobCollecting job = iota
	jobTagging
)

// problemSource is one job in one VPC.
type problemSource struct {
	vpc ledger.VPC
	job job
}

// Report returns what keeps the provider from looking after the instances in the class's VPC.
func (t *Tracker) Report(class *v1alpha1.IBMNodeClass) joinery.Report {
	vpc, _ := vpcOfClass(class)
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Concat(t.problems[problemSource{vpc: vpc, job: jobCollecting}], t.problems[problemSource{vpc: vpc, job: jobTagging}])
}

// setProblems replaces a job's findings, and has the VPC's classes show a change at once.
func (t *Tracker) setProblems(ctx context.Context, source problemSource, report joinery.Report) {
	t.mu.Lock()
	changed := !slices.Equal(t.problems[source], report)
	if t.problems == nil {
		t.problems = map[problemSource]joinery.Report{}
	}
	t.problems[source] = report
	t.mu.Unlock()

	var classes v1alpha1.IBMNodeClassList
	// If the cache cannot be read, the classes show the change at their next refresh.
	if !changed || t.Client.List(ctx, &classes) != nil {
		return
	}
	for _, class := range classes.Items {
		if vpc, _ := vpcOfClass(&class); vpc == source.vpc {
			t.Wakeups.Wake(class.Name)
		}
	}
}

func reportFailure(report *joinery.Report, consequence string, err error) {
	if errors.Is(err, ibmcloud.ErrForbidden) {
		report.AddError("nodeclass.forbidden", "", consequence+": "+err.Error(), "give the provider's identity the IAM role for this call")
		return
	}
	report.AddError("nodeclass.unreachable", "", consequence+": "+err.Error(), "")
}
