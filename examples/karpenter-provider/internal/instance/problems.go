package instance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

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
	report := slices.Concat(t.problems[problemSource{vpc: vpc, job: jobCollecting}], t.problems[problemSource{vpc: vpc, job: jobTagging}])
	maps.DeleteFunc(t.failedDeletes, func(_ types.UID, failed failedDelete) bool { return t.Clock.Since(failed.at) > showFailedDeleteFor })
	for _, uid := range slices.Sorted(maps.Keys(t.failedDeletes)) {
		if failed := t.failedDeletes[uid]; failed.class == class.Name {
			reportFailure(&report, "a machine cannot be deleted", failed.err)
			break
		}
	}
	return report
}

// showFailedDeleteFor outlasts Karpenter's back-off, so a failure that is older belongs to a claim that is gone.
const showFailedDeleteFor = 20 * time.Minute

type failedDelete struct {
	class string
	err   error
	at    time.Time
}

func (t *Tracker) noteDelete(claim *karpv1.NodeClaim, err error) {
	if claim.Spec.NodeClassRef == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, failedBefore := t.failedDeletes[claim.UID]; failedBefore != (err != nil) {
		t.Wakeups.Wake(claim.Spec.NodeClassRef.Name)
	}
	if err == nil {
		delete(t.failedDeletes, claim.UID)
		return
	}
	if t.failedDeletes == nil {
		t.failedDeletes = map[types.UID]failedDelete{}
	}
	t.failedDeletes[claim.UID] = failedDelete{class: claim.Spec.NodeClassRef.Name, err: err, at: t.Clock.Now()}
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
