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
	"github.com/joinery/joinery/examples/karpenter-provider/internal/metrics"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ledger"
	"github.com/joinery/joinery/internal/evidence"
)

const (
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
	Tracker *Tracker
	// Live reads from the API server, past the cache.
	Live   client.Reader
	Ledger *ledger.Ledger
	// DryRun only logs.
	DryRun bool
	// Limit is the most that one pass deletes.
	Limit int

	finder         *ibmcloud.OrphanFinder
	unusedNodes    evidence.Log
	absentLaunches evidence.Log
}

// Pass collects once. A read that fails stops only what depends on it.
func (c *Collector) Pass(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, c.Tracker.Client)
	if err != nil {
		return err
	}
	vpcs, err := c.Tracker.knownVPCs(ctx, claims)
	if err != nil {
		return err
	}
	launched, err := c.Ledger.Read(ctx)
	if err != nil {
		var report joinery.Report
		report.AddError("nodeclass.unreachable", "", "orphans cannot be collected: "+err.Error(), "install this release's RBAC")
		for vpc := range vpcs {
			c.Tracker.setProblems(ctx, problemSource{vpc: vpc, job: jobCollecting}, report)
		}
		return err
	}
	for _, vpc := range launched.Launches {
		vpcs[vpc] = ""
	}
	listings := c.Tracker.listVPCs(ctx, slices.Collect(maps.Keys(vpcs)), claims)
	volumes := c.listVolumes(ctx, listings)
	// The cluster is read after the cloud, so that no claim can be newer than this view.
	used, err := c.readUsage(ctx, c.readerFor(listings, volumes))
	if err != nil {
		return err
	}

	used.ledger = launched
	orphans, reports := c.findOrphans(listings, volumes, used)
	var failures []error
	collected := 0
	for _, due := range orphans {
		if collected >= c.Limit {
			break
		}
		report := reports[due.vpc]
		deleted, err := c.collect(ctx, due, used, &report)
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
		c.Tracker.setProblems(ctx, problemSource{vpc: listed.vpc, job: jobCollecting}, reports[listed.vpc])
		failures = append(failures, listed.err)
	}
	return errors.Join(append(failures, c.updateLedger(ctx, listings, volumes, used))...)
}

// placedOrphan is an orphan, and the VPC that it or its instance was launched in.
type placedOrphan struct {
	ibmcloud.Orphan
	vpc ledger.VPC
}

// findOrphans returns what is due for deletion, and what each VPC's classes should say.
func (c *Collector) findOrphans(listings []vpcListing, volumes map[string]volumeListing, used usage) ([]placedOrphan, map[ledger.VPC]joinery.Report) {
	var allInstances []ibmcloud.Instance
	var allVolumes []ibmcloud.Volume
	vpcByID := map[string]ledger.VPC{}
	used.unanswered = map[ledger.VPC]bool{}
	unclaimed := 0
	for _, listed := range listings {
		used.unanswered[listed.vpc] = listed.err != nil
		for _, instance := range listed.instances {
			allInstances = append(allInstances, instance.Instance)
			vpcByID[instance.ID] = listed.vpc
			isUnclaimed := instance.claim == nil && !used.claimed.has(instance.Instance)
			if !isUnclaimed || instance.Status == ibmcloud.StatusDeleting {
				continue
			}
			unclaimed++
			if node := used.nodeInUse(instance.Instance); node != nil {
				c.adviseRetiring(node, instance.Instance)
			}
		}
	}
	metrics.Orphans.Set(float64(unclaimed))
	for region, listed := range volumes {
		allVolumes = append(allVolumes, listed.volumes...)
		for _, volume := range listed.volumes {
			vpcByID[volume.ID] = ledger.VPC{Region: region, ID: used.ledger.Launches[c.Tracker.Owner.InstanceOf(volume.Tags)].ID}
		}
	}
	if c.finder == nil {
		c.finder = &ibmcloud.OrphanFinder{Owner: c.Tracker.Owner, Now: c.Tracker.Clock.Now}
	}
	orphans, strangers := c.finder.Find(allInstances, allVolumes, used)

	var due []placedOrphan
	for _, orphan := range orphans {
		due = append(due, placedOrphan{Orphan: orphan, vpc: vpcByID[orphan.ID]})
	}
	strangersIn := map[ledger.VPC][]string{}
	for _, stranger := range strangers {
		strangersIn[vpcByID[stranger.ID]] = append(strangersIn[vpcByID[stranger.ID]], stranger.Name)
	}
	reports := map[ledger.VPC]joinery.Report{}
	for _, listed := range listings {
		var report joinery.Report
		if listed.err != nil {
			reportFailure(&report, "instances cannot be listed", listed.err)
		}
		if err := volumes[listed.vpc.Region].err; err != nil {
			reportFailure(&report, "volumes cannot be listed", err)
		}
		reportStrangers(&report, strangersIn[listed.vpc])
		reports[listed.vpc] = report
	}
	return due, reports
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
	advice := fmt.Sprintf("To retire it, run kubectl drain %[1]s and kubectl delete node %[1]s; the instance is then deleted.", node.Name)
	if node.DeletionTimestamp != nil {
		advice = "The Node has been deleted and is being drained; the instance is deleted once its last pod has left."
	}
	c.Tracker.Recorder.Publish(events.Event{
		InvolvedObject: node.DeepCopy(),
		Type:           corev1.EventTypeWarning,
		Reason:         "NodeClaimMissing",
		Message:        fmt.Sprintf("Instance %s has no NodeClaim. It is kept while this Node exists and is alive. %s", instance.ID, advice),
		DedupeValues:   []string{string(node.UID), advice},
		DedupeTimeout:  30 * time.Minute,
	})
}

func (c *Collector) collect(ctx context.Context, due placedOrphan, used usage, report *joinery.Report) (deleted bool, _ error) {
	ibm, err := c.Tracker.Account.Client(ctx, due.vpc.Region)
	if err != nil {
		return false, err
	}
	switch err := ibm.CheckUndisputed(ctx, c.Tracker.Owner, due.Orphan); {
	case errors.Is(err, ibmcloud.ErrDisputed):
		return false, nil
	case errors.Is(err, ibmcloud.ErrForbidden) && used.ledger.Has(due.InstanceName):
		reportFailure(report, "tags cannot be read", err)
	case err != nil:
		return false, err
	}
	what := "deleting an instance that has no NodeClaim"
	switch {
	case due.Volume:
		what = "deleting a volume whose node is gone"
	case used.abandonedNodes[due.InstanceName]:
		what += ", and whose idle Node Karpenter never registered"
	}
	log.FromContext(ctx).Info(what, "instance", due.InstanceName, "id", due.ID, "dry-run", c.DryRun)
	if c.DryRun {
		return true, nil
	}
	err = ibm.DeleteOrphan(ctx, due.Orphan)
	return err == nil, err
}
