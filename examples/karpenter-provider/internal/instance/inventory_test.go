package instance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/ibmcloud/ledger"
)

var (
	ourVPC = ledger.VPC{Region: "eu-de", ID: "ours"}
	noon   = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
)

// listOf is a list, begun some seconds after noon, that has the instance "i" unless its status is empty.
func listOf(seconds time.Duration, status ibmcloud.InstanceStatus) listing {
	list := listing{at: noon.Add(seconds * time.Second), instances: map[string]ibmcloud.Instance{}}
	if status != "" {
		list.instances["i"] = ibmcloud.Instance{ID: "i", Status: status}
	}
	return list
}

func TestRemovalEndsOnlyOnALaterListOfItsOwnVPC(t *testing.T) {
	for name, c := range map[string]struct {
		accepted bool
		in       ledger.VPC
		list     listing
		want     string
	}{
		"accepted, and no longer listed":     {true, ourVPC, listOf(5, ""), "gone"},
		"accepted, and being deleted":        {true, ourVPC, listOf(5, ibmcloud.StatusDeleting), "wait"},
		"accepted, and running all the same": {true, ourVPC, listOf(5, ibmcloud.StatusRunning), "delete"},
		"absent from an earlier list":        {true, ourVPC, listOf(-1, ""), "wait"},
		"absent from another VPC":            {true, ledger.VPC{Region: "eu-de", ID: "other"}, listOf(5, ""), "wait"},
		"refused, and too new for the list":  {false, ourVPC, listOf(5, ""), "delete"},
		"refused, and still starting":        {false, ourVPC, listOf(5, ibmcloud.StatusPending), "wait"},
		"refused, and now failed":            {false, ourVPC, listOf(5, ibmcloud.StatusFailed), "delete"},
		"refused, since it was going":        {false, ourVPC, listOf(5, ibmcloud.StatusDeleting), "wait"},
	} {
		var v inventory
		v.noteRemoval("i", removal{vpc: ourVPC, at: noon, accepted: c.accepted})
		v.record(c.in, c.list)
		gone, due := v.progress("i", noon.Add(10*time.Second))
		assert.Equal(t, []bool{c.want == "gone", c.want == "delete"}, []bool{gone, due}, name)

		_, due = v.progress("i", noon.Add(2*time.Minute))
		assert.Equal(t, !gone, due, "%s: without lists, IBM is asked again", name)
	}
}
