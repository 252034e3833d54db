package nodeclass

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/awslabs/operatorpkg/status"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
)

// resolution is one pass over one class. Each step fills its part of Resolved and of the status.
type resolution struct {
	*Controller
	Resolved
	class *v1alpha1.IBMNodeClass
	ibm   *ibmcloud.Client
	vpcs  []ibmcloud.VPC
	// allSubnets are the VPC's, and subnets those that the spec allows.
	allSubnets, subnets []joinery.Subnet
	// hostProfiles are those that the class's dedicated host takes, if it has one.
	hostProfiles []string
	findings     joinery.Report
}

// step settles one condition. Its report is about the user's input; its error means that it could not find out.
type step struct {
	condition string
	run       func(*resolution, context.Context) (joinery.Report, error)
	// skipIKS is set for what IKS sees to itself.
	skipIKS bool
	needs   []string
}

func steps() []step {
	const credentials, vpc = v1alpha1.ConditionCredentialsReady, v1alpha1.ConditionVPCReady
	return []step{
		{credentials, (*resolution).connect, false, nil},
		{vpc, (*resolution).resolveVPC, false, []string{credentials}},
		{v1alpha1.ConditionWorkerPoolReady, (*resolution).resolveWorkerPool, false, []string{vpc}},
		{v1alpha1.ConditionImageReady, (*resolution).resolveImage, true, []string{credentials}},
		{v1alpha1.ConditionLaunchOptionsReady, (*resolution).resolveLaunchOptions, true, []string{vpc}},
		{v1alpha1.ConditionSubnetsReady, (*resolution).resolveSubnets, true, []string{vpc}},
		{v1alpha1.ConditionSecurityGroupsReady, (*resolution).resolveSecurityGroups, true, []string{vpc}},
		{v1alpha1.ConditionLoadBalancersReady, (*resolution).resolvePools, false, []string{credentials}},
		{v1alpha1.ConditionInstanceTypesReady, (*resolution).selectTypes, false, []string{credentials}},
		{v1alpha1.ConditionBootstrapReady, (*resolution).prepareBootstrap, true, nil},
		{v1alpha1.ConditionNetworkReady, (*resolution).checkNetwork, true, []string{
			v1alpha1.ConditionSubnetsReady, v1alpha1.ConditionSecurityGroupsReady, v1alpha1.ConditionBootstrapReady,
		}},
	}
}

func (c *Controller) newResolution(class *v1alpha1.IBMNodeClass) *resolution {
	return &resolution{Controller: c, class: class, Resolved: Resolved{Name: class.Name, UID: class.UID, Generation: class.Generation, Spec: class.Spec}}
}

func (r *resolution) resolve(ctx context.Context) (complete bool, err error) {
	conditions := r.class.StatusConditions(status.WithClock(r.Clock))
	// What was found out about this very spec stands through a bad moment at IBM or the API server.
	unsure := func(condition, reason, message string) {
		if known := conditions.Get(condition); known.IsUnknown() || known.ObservedGeneration != r.class.Generation {
			conditions.SetUnknownWithReason(condition, reason, message)
		}
	}
	passed, refused := map[string]bool{}, map[string]bool{}
	for _, s := range steps() {
		if s.skipIKS && r.Spec.Mode() == v1alpha1.BootstrapIKS {
			conditions.SetTrueWithReason(s.condition, "ManagedByIKS", "")
			passed[s.condition] = true
			continue
		}
		if i := slices.IndexFunc(s.needs, func(need string) bool { return !passed[need] }); i >= 0 {
			if refused[s.condition] = refused[s.needs[i]]; refused[s.condition] {
				conditions.SetUnknownWithReason(s.condition, "Waiting", "needs "+s.needs[i])
			} else {
				unsure(s.condition, "Waiting", "needs "+s.needs[i])
			}
			continue
		}
		report, stepErr := s.run(r, ctx)
		if errors.Is(stepErr, ibmcloud.ErrForbidden) {
			report.AddError("nodeclass.forbidden", "", stepErr.Error(), "give the provider's identity the IAM role for this call")
			stepErr = nil
		}
		r.findings = append(r.findings, report...)
		switch {
		case stepErr != nil:
			unsure(s.condition, "CouldNotCheck", stepErr.Error())
			err = errors.Join(err, stepErr)
		default:
			settle(conditions, s.condition, report)
			refused[s.condition] = report.HasErrors()
			if !report.HasErrors() {
				passed[s.condition] = true
			}
		}
	}
	return len(passed) == len(steps()), err
}

// settle makes the condition False if the report has an error, and True otherwise.
func settle(conditions status.ConditionSet, condition string, report joinery.Report) {
	if report.HasErrors() {
		problems := joinery.FindingsOf(report.Err())
		conditions.SetFalse(condition, reasonOf(problems[0]), describe(problems))
		return
	}
	reason := condition
	if slices.ContainsFunc(report, func(f joinery.Finding) bool { return f.Severity == joinery.SeverityWarning }) {
		reason = "Warnings"
	}
	conditions.SetTrueWithReason(condition, reason, describe(report))
}

// waive turns the errors that the class's annotation lists into warnings. It is for
// predictions that a user may know better, not for what a launch cannot do without.
func waive(class *v1alpha1.IBMNodeClass, report joinery.Report) joinery.Report {
	waived := strings.FieldsFunc(class.Annotations[v1alpha1.AnnotationWaive], func(r rune) bool { return r == ',' || r <= ' ' })
	for i, finding := range report {
		if finding.Severity == joinery.SeverityError && slices.Contains(waived, finding.Code) {
			report[i].Severity, report[i].Message = joinery.SeverityWarning, finding.Message+" (waived)"
		}
	}
	return report
}

// at gives findings the path of the spec's field.
func at(path string, report joinery.Report) joinery.Report {
	for i := range report {
		report[i].Path = path
	}
	return report
}

// reasonOf spells a finding's code as a condition's reason: "nodeclass.not-found" becomes "NotFound".
func reasonOf(finding joinery.Finding) string {
	_, code, _ := strings.Cut(finding.Code, ".")
	var reason strings.Builder
	for word := range strings.SplitSeq(code, "-") {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return reason.String()
}

func describe(report joinery.Report) string {
	const longestMessage = 30_000 // The API's limit is 32,768.
	lines := make([]string, len(report))
	for i, finding := range report {
		lines[i] = finding.Error() + " [" + finding.Code + "]"
	}
	message := strings.Join(lines, "\n")
	return strings.ToValidUTF8(message[:min(len(message), longestMessage)], "")
}
