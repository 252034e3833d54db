package nodeclass

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/metrics"
	"github.com/joinery/joinery/instancetype"
)

// iksMemoryFraction stands in for what IKS reserves, up to a quarter of a small worker, since we do not set its kubelet.
const iksMemoryFraction = 0.25

// selectTypes narrows by the image and the zones only if those resolved, so that a wrong profile is reported beside them.
func (r *resolution) selectTypes(ctx context.Context) (joinery.Report, error) {
	region := r.Account.Region(r.Spec.Region)
	snapshot := region.Catalog.Get(ctx, r.ibm)
	if snapshot.ProfilesAt.IsZero() {
		// The built-in profiles may lack those of running nodes, which Karpenter would then replace.
		return nil, errors.Join(errors.New("IBM has not listed the region's profiles yet"), snapshot.Err)
	}
	r.notePrices(snapshot)

	requirements, field, report := requirementsOf(r.Spec)
	r.Overhead = requirements.Overhead
	r.Overhead.VMMemoryFraction, r.Overhead.BootVolumeGB = r.VMMemoryFraction, int(r.Instance.BootVolume.SizeGB)
	if r.WorkerPool != nil {
		requirements, field = instancetype.Requirements{Names: []string{r.WorkerPool.Profile}}, "spec.iksWorkerPoolID"
		r.Overhead = instancetype.Overhead{VMMemoryFraction: iksMemoryFraction}
	} else {
		r.Overhead.Observed = region.Observed(r.Image.ID, r.Overhead.BootVolumeGB)
	}
	if report = append(report, at(field, snapshot.Catalog.Check(requirements))...); report.HasErrors() {
		return report, nil
	}

	for _, t := range snapshot.Catalog.Select(requirements) {
		if t.OptIn() {
			r.OptedIn = append(r.OptedIn, t.Name)
		}
	}
	// A NodePool can ask for the others.
	requirements.AllowOptIn = true
	r.Types = snapshot.Catalog.Select(requirements)
	r.ExcludedTypes = excludedTypes(snapshot.Catalog, requirements)
	if architecture := r.Image.Architecture; architecture != "" {
		r.Types = slices.DeleteFunc(r.Types, func(t instancetype.Type) bool { return t.Architecture != architecture })
		if len(r.Types) == 0 {
			report.AddError("nodeclass.image-architecture", "spec.image",
				fmt.Sprintf("%s is for %s, and no profile that %s allows is", r.Image.Name, architecture, field), "change one of the two")
			return report, nil
		}
	}
	if report = append(report, r.narrowToImageAndHost(field)...); report.HasErrors() {
		return report, nil
	}
	if len(r.Zones) > 0 && !slices.ContainsFunc(r.Types, func(t instancetype.Type) bool { return len(r.ZonesFor(t)) > 0 }) {
		report.AddError("instancetype.none-fits", field, "no allowed profile is offered with this image in "+strings.Join(r.Zones, ", "), "allow other profiles or zones")
	}
	return report, nil
}

// narrowToImageAndHost leaves out the types that IBM would refuse with the class's image or dedicated host.
func (r *resolution) narrowToImageAndHost(field string) (report joinery.Report) {
	var err error
	if r.Types, err = keepAllowedByImage(r.Image.AllowedUse, r.Types); err != nil {
		report.AddWarning("nodeclass.image-allowed-use", "spec.image",
			fmt.Sprintf("the allowed use %q cannot be evaluated, so IBM may refuse some profiles: %v", r.Image.AllowedUse, err), "")
	}
	if len(r.Types) == 0 {
		report.AddError("nodeclass.image-allowed-use", "spec.image",
			fmt.Sprintf("%s may be used only where %s, and no profile that %s allows meets that", r.Image.Name, r.Image.AllowedUse, field), "change one of the two")
		return report
	}
	if len(r.hostProfiles) == 0 {
		return report
	}
	r.Types = slices.DeleteFunc(r.Types, func(t instancetype.Type) bool { return !slices.Contains(r.hostProfiles, t.Name) })
	if len(r.Types) == 0 {
		report.AddError("instancetype.none-fits", field, "the dedicated host takes no allowed profile", "allow one of "+strings.Join(r.hostProfiles, ", "))
	}
	return report
}

// excludedTypes returns the sorted names of the catalogue's types that the requirements rule out.
func excludedTypes(catalog *instancetype.Catalog, requirements instancetype.Requirements) []string {
	allowed := map[string]bool{}
	for _, t := range catalog.Select(requirements) {
		allowed[t.Name] = true
	}
	var excluded []string
	for _, t := range catalog.Types() {
		if !allowed[t.Name] {
			excluded = append(excluded, t.Name)
		}
	}
	slices.Sort(excluded)
	return excluded
}

func (r *resolution) notePrices(snapshot instancetype.Snapshot) {
	conditions, estimated := r.class.StatusConditions(status.WithClock(r.Clock)), 0.0
	if estimates, some := snapshot.Catalog.Estimates(); some || snapshot.PricesAt.IsZero() {
		conditions.SetFalse(v1alpha1.ConditionPricesCurrent, "Estimates", estimates.String())
		estimated = 1
	} else {
		conditions.SetTrueWithReason(v1alpha1.ConditionPricesCurrent, "GlobalCatalog", "read at "+snapshot.PricesAt.UTC().Format(time.RFC3339))
	}
	metrics.PricesEstimated.WithLabelValues(r.Spec.Region).Set(estimated)
	for _, t := range snapshot.Catalog.Types() {
		if nanos, known := t.HourlyPrice.Nanos(); known {
			metrics.Prices.WithLabelValues(r.Spec.Region, t.Name).Set(float64(nanos) / 1e9)
		}
	}
}

func requirementsOf(spec v1alpha1.IBMNodeClassSpec) (requirements instancetype.Requirements, field string, report joinery.Report) {
	field = "spec.instanceRequirements"
	if asked := spec.InstanceRequirements; asked != nil {
		requirements = instancetype.Requirements{
			Architecture: asked.Architecture, Families: asked.Families, MinGPUs: int(asked.MinimumGPUs),
			MinCPU: int(asked.MinimumCPU), MaxCPU: int(asked.MaximumCPU), MinMemoryGiB: int(asked.MinimumMemory), MaxMemoryGiB: int(asked.MaximumMemory),
		}
		if asked.MaximumHourlyPrice != "" {
			var err error
			if requirements.MaxHourlyPrice, err = joinery.ParsePrice(asked.MaximumHourlyPrice); err != nil {
				report.AddError("nodeclass.invalid", field+".maximumHourlyPrice", err.Error(), "")
			}
		}
	}
	if spec.InstanceProfile != "" {
		requirements.Names, field = []string{spec.InstanceProfile}, "spec.instanceProfile"
	}
	requirements.Overhead, _, _ = readKubelet(spec.Kubelet) // Its findings are the bootstrap's to report.
	return requirements, field, report
}
