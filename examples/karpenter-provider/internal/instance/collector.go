package instance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/ledger"
	"github.com/joinery/joinery/ibmcloud"
)

const (
	// orphanAge keeps the collector well away from launches in flight.
	orphanAge = 2 * time.Minute
	// orphanFor is the least time between the first and the last pass that find something unused.
	orphanFor = 30 * time.Second
	// deadAfter is how long a kubelet must be silent. By then Kubernetes has evicted its pods.
	deadAfter = 5 * time.Minute
	// forgetAfter is how long a launch stays in the ledger once nothing of it is found.
	forgetAfter = 15 * time.Minute
	// forgetBlindAfter replaces it while volumes cannot be listed.
	forgetBlindAfter = 24 * time.Hour
)

// Collector deletes the instances that this copy of the cluster launched and no longer uses, and the unattached
// volumes that were tagged to go with them. Passes must not overlap.
type Collector struct {
	*Tracker
	// Live reads from the API server, past the cache.
	Live   client.Reader
	Ledger *ledger.Ledger
	// DryRun only logs.
	DryRun bool
	// Limit is the most that one pass deletes.
	Limit int

	unusedInstances cloud.Evidence
	unusedVolumes   cloud.Evidence
	unusedNodes     cloud.Evidence
	absentLaunches  cloud.Evidence
}

// orphan is an instance or a volume that nothing in the cluster uses.
type orphan struct {
	id string
	// instanceName is that of the instance that it is, or went with.
	instanceName string
	// crn is set for an instance.
	crn string
	vpc ledger.VPC
}

// Pass collects once. A read that fails stops only what depends on it.
func (c *Collector) Pass(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, c.Client)
	if err != nil {
		return err
	}
	vpcs, err := c.knownVPCs(ctx, claims)
	if err != nil {
		return err
	}
	launched, err := c.Ledger.Read(ctx)
	if err != nil {
		var report joinery.Report
		report.AddError("nodeclass.unreachable", "", "orphans cannot be collected: "+err.Error(), "install this release's RBAC")
		for vpc := range vpcs {
			c.setProblems(ctx, problemSource{vpc: vpc, job: jobCollecting}, report)
		}
		return err
	}
	for _, vpc := range launched.Launches {
		vpcs[vpc] = ""
	}
	listings := c.listVPCs(ctx, slices.Collect(maps.Keys(vpcs)), claims)
	volumes := c.listVolumes(ctx, listings)
	// The cluster is read after the cloud, so that no claim can be newer than this view.
	used, err := c.readUsage(ctx, c.readerFor(listings, volumes))
	if err != nil {
		return err
	}

	orphans, reports := c.findOrphans(listings, volumes, used, launched)
	var failures []error
	collected := 0
	for _, due := range orphans {
		if collected >= c.Limit {
			break
		}
		report := reports[due.vpc]
		deleted, err := c.collect(ctx, due, launched, &report)
		if err != nil {
			reportFailure(&report, "an orphan cannot be collected", err)
			failures = append(failures, err)
		}
		if deleted {
			collected++
		}
		reports[due.vpc] = slices.Compact(report)
	}
	for _, listed := range listings {
		c.setProblems(ctx, problemSource{vpc: listed.vpc, job: jobCollecting}, reports[listed.vpc])
		failures = append(failures, listed.err)
	}
	return errors.Join(append(failures, c.updateLedger(ctx, listings, volumes, used, launched))...)
}

// findOrphans returns what is due for deletion, and what each VPC's classes should say.
func (c *Collector) findOrphans(
	listings []vpcListing, volumes map[string]volumeListing, used usage, launched ledger.Contents,
) (due []orphan, reports map[ledger.VPC]joinery.Report) {
	reports = map[ledger.VPC]joinery.Report{}
	seen := map[string]bool{}
	for _, listed := range listings {
		var report joinery.Report
		if listed.err != nil {
			reportFailure(&report, "instances cannot be listed", listed.err)
		}
		if err := volumes[listed.vpc.Region].err; err != nil {
			reportFailure(&report, "volumes cannot be listed", err)
		}
		var strangers []string
		for _, instance := range unclaimed(listed.instances, used) {
			if node := used.liveNode(instance.Instance); node != nil {
				c.adviseRetiring(node, instance.Instance)
				continue
			}
			if !isOurs(launched, instance.Name, instance.CreatedAt) {
				strangers = append(strangers, instance.Name)
				continue
			}
			seen[instance.ID] = true
			if c.isDue(&c.unusedInstances, instance.ID, instance.CreatedAt) {
				due = append(due, orphan{id: instance.ID, instanceName: instance.Name, crn: instance.CRN, vpc: listed.vpc})
			}
		}
		reportStrangers(&report, strangers)
		reports[listed.vpc] = report
	}
	c.unusedInstances.RefuteAllBut(seen)
	return append(due, c.findStrayVolumes(listings, volumes, used, launched)...), reports
}

func unclaimed(instances []observedInstance, used usage) []observedInstance {
	return slices.DeleteFunc(slices.Clone(instances), func(instance observedInstance) bool {
		return instance.claim != nil || used.claimed[instance.ID] || used.claimed[instance.Name] || instance.Status == ibmcloud.StatusDeleting
	})
}

// isOurs tells this copy's launches from those of a copy that was restored from the same backup.
func isOurs(launched ledger.Contents, name string, createdAt time.Time) bool {
	return launched.Has(name) || !createdAt.IsZero() && createdAt.Before(launched.OwnedBefore)
}

func (c *Collector) isDue(evidence *cloud.Evidence, id string, createdAt time.Time) bool {
	repeated := evidence.Observe(id, c.Clock.Now()) >= orphanFor
	return repeated && !createdAt.IsZero() && c.Clock.Since(createdAt) >= orphanAge
}

func reportStrangers(report *joinery.Report, names []string) {
	const mostNamed = 5
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	message := fmt.Sprintf("instances that have this cluster's name and were not launched by this copy of it are left alone (%d): %s",
		len(names), strings.Join(names[:min(len(names), mostNamed)], ", "))
	report.AddWarning("nodeclass.unknown-instances", "", message, "if no clone or original of this cluster uses them, delete them")
}

func (c *Collector) adviseRetiring(node *corev1.Node, instance ibmcloud.Instance) {
	c.Recorder.Publish(events.Event{
		InvolvedObject: node.DeepCopy(),
		Type:           corev1.EventTypeWarning,
		Reason:         "NodeClaimMissing",
		Message: fmt.Sprintf("Instance %s has no NodeClaim, so Karpenter does not manage it. It is kept while this Node is alive. "+
			"To retire it, run kubectl drain %[2]s and kubectl delete node %[2]s; the instance is then deleted.", instance.ID, node.Name),
		DedupeValues:  []string{string(node.UID)},
		DedupeTimeout: 30 * time.Minute,
	})
}

func (c *Collector) collect(ctx context.Context, due orphan, launched ledger.Contents, report *joinery.Report) (deleted bool, _ error) {
	ibm, err := c.Account.Client(ctx, due.vpc.Region)
	if err != nil {
		return false, err
	}
	remove := ibm.DeleteVolume
	what := "deleting a volume whose node is gone"
	if due.crn != "" {
		remove = ibm.DeleteInstance
		what = "deleting an instance that has no NodeClaim"
		tags, err := ibm.Tags(ctx, due.crn)
		switch {
		case errors.Is(err, ibmcloud.ErrForbidden) && launched.Has(due.instanceName):
			// The ledger is proof enough.
			reportFailure(report, "tags cannot be read", err)
		case err != nil:
			return false, err
		case c.Owner.Disputed(tags):
			return false, nil
		}
	}
	log.FromContext(ctx).Info(what, "instance", due.instanceName, "id", due.id, "dry-run", c.DryRun)
	if c.DryRun {
		return true, nil
	}
	err = remove(ctx, due.id)
	if errors.Is(err, ibmcloud.ErrNotFound) || errors.Is(err, ibmcloud.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}
