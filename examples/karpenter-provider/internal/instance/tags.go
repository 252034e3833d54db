package instance

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ledger"
)

// retryRefusedTagsAfter spares IBM a call at every pass from a key that may not tag.
const retryRefusedTagsAfter = 5 * time.Minute

// tagAll gives running instances and their volumes the tags that their classes have now. It removes none.
func (w *Watcher) tagAll(ctx context.Context, vpc ledger.VPC, watch *vpcWatch, running []observedInstance) error {
	if w.Tracker.Clock.Since(watch.tagsRefusedAt) < retryRefusedTagsAfter {
		return nil
	}
	tagged := map[string]string{}
	// Resources that lack the same tags share calls. No tag has a comma.
	lacking := map[string][]string{}
	for _, instance := range running {
		class := w.Tracker.Classes.Get(instance.claim.Spec.NodeClassRef.Name)
		if class == nil {
			continue
		}
		for crn, tags := range w.wantedTags(instance.Instance, class) {
			list := strings.Join(tags, ",")
			tagged[crn] = watch.tagged[crn]
			if tagged[crn] != list {
				lacking[list] = append(lacking[list], crn)
			}
		}
	}
	watch.tagged = tagged

	ibm, err := w.Tracker.Account.Client(ctx, vpc.Region)
	if err != nil {
		return err
	}
	var report joinery.Report
	for list, crns := range lacking {
		var done []string
		done, err = ibm.AttachTags(ctx, crns, strings.Split(list, ","))
		for _, crn := range done {
			watch.tagged[crn] = list
		}
		if err != nil {
			reportFailure(&report, "instances cannot be tagged", err)
			break
		}
	}
	if errors.Is(err, ibmcloud.ErrForbidden) {
		watch.tagsRefusedAt = w.Tracker.Clock.Now()
	}
	w.Tracker.setProblems(ctx, problemSource{vpc: vpc, job: jobTagging}, report)
	return err
}

// wantedTags returns tags by CRN. A volume that the class does not name, such as a pod's, gets none.
func (w *Watcher) wantedTags(instance ibmcloud.Instance, class *nodeclass.Resolved) map[string][]string {
	wanted := map[string][]string{instance.CRN: append([]string{w.Tracker.Owner.Tag()}, class.Tags...)}
	for _, volume := range instance.Volumes {
		var tags []string
		if volume.Boot {
			tags = class.Instance.BootVolume.Tags
		} else if i := slices.IndexFunc(class.Instance.DataVolumes, func(v ibmcloud.VolumeSpec) bool {
			return v.AttachmentName != "" && v.AttachmentName == volume.AttachmentName
		}); i >= 0 {
			tags = class.Instance.DataVolumes[i].Tags
		}
		if len(tags) > 0 {
			wanted[volume.CRN] = tags
		}
	}
	return wanted
}
