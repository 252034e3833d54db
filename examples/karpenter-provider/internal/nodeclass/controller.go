// Package nodeclass does everything slow ahead of a launch: it resolves each IBMNodeClass's
// names to IDs, discovers the cluster, and says in conditions whether a node could join.
package nodeclass

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/placement"
)

const (
	refreshReady    = time.Minute
	refreshNotReady = 15 * time.Second
)

// Controller reconciles IBMNodeClasses.
type Controller struct {
	Client  client.Client
	Kube    kubernetes.Interface
	Account *cloud.Account
	Placer  *placement.Placer
	Store   *Store
	Owner   ibmcloud.Owner
	Clock   clock.Clock
}

// resolution is one pass over one class. Each step fills its part of Resolved and of the status.
type resolution struct {
	*Controller
	Resolved
	class *v1alpha1.IBMNodeClass
	ibm   *ibmcloud.Client
	vpcs  []ibmcloud.VPC
}

// step settles one condition. Its report is about the user's input; its error means that it could not find out.
type step struct {
	condition string
	needs     []string
	run       func(*resolution, context.Context) (joinery.Report, error)
}

func steps() []step {
	return []step{
		{v1alpha1.ConditionCredentialsReady, nil, (*resolution).connect},
		{v1alpha1.ConditionVPCReady, []string{v1alpha1.ConditionCredentialsReady}, (*resolution).resolveVPC},
		{v1alpha1.ConditionImageReady, []string{v1alpha1.ConditionCredentialsReady}, (*resolution).resolveImage},
		{v1alpha1.ConditionSubnetsReady, []string{v1alpha1.ConditionVPCReady}, (*resolution).resolveSubnets},
		{v1alpha1.ConditionSecurityGroupsReady, []string{v1alpha1.ConditionVPCReady}, (*resolution).resolveSecurityGroups},
		{v1alpha1.ConditionInstanceTypesReady, []string{v1alpha1.ConditionCredentialsReady}, (*resolution).selectTypes},
		{v1alpha1.ConditionBootstrapReady, nil, (*resolution).prepareBootstrap},
	}
}

// Register adds the controller to the manager.
func (c *Controller) Register(_ context.Context, m manager.Manager) error {
	return builder.ControllerManagedBy(m).Named("nodeclass").
		For(&v1alpha1.IBMNodeClass{}, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 10,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, refreshNotReady),
		}).
		Complete(c)
}

// Reconcile resolves one class.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	class := &v1alpha1.IBMNodeClass{}
	if err := c.Client.Get(ctx, request.NamespacedName, class); apierrors.IsNotFound(err) {
		c.Store.forget(request.Name)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	stored := class.DeepCopy()
	r := &resolution{Controller: c, class: class, Resolved: Resolved{UID: class.UID, Generation: class.Generation, Spec: class.Spec}}
	complete, err := r.resolve(ctx)
	refresh := refreshNotReady
	if complete {
		c.Store.put(class.Name, new(r.Resolved))
		refresh = refreshReady
	}
	if !equality.Semantic.DeepEqual(stored.Status, class.Status) {
		err = errors.Join(err, client.IgnoreNotFound(c.Client.Status().Patch(ctx, class, client.MergeFrom(stored))))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: refresh}, nil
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
			report.AddError("nodeclass.forbidden", "", stepErr.Error(), "give the API key's identity access to VPC Infrastructure Services")
			stepErr = nil
		}
		switch {
		case stepErr != nil:
			unsure(s.condition, "CouldNotCheck", stepErr.Error())
			err = errors.Join(err, stepErr)
		case report.HasErrors():
			problems := joinery.FindingsOf(report.Err())
			conditions.SetFalse(s.condition, reasonOf(problems[0]), describe(problems))
			refused[s.condition] = true
		default:
			conditions.SetTrueWithReason(s.condition, s.condition, describe(report))
			passed[s.condition] = true
		}
	}
	return len(passed) == len(steps()), err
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
