package main

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/internal/controlplane"
	"github.com/joinery/joinery/internal/simnode"
)

func TestMachineBecomesAReadyNodeAndAnImageThatCannotIsNeverLaunched(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	plane, err := controlplane.Start(context.Background(), controlplane.Options{})
	require.NoError(t, err)
	t.Cleanup(plane.Stop)
	w := newWorld(t)
	ctx := t.Context()
	account := ibmsim.DefaultAccount()
	workers := slices.IndexFunc(account.SecurityGroups, func(group ibmsim.SecurityGroup) bool { return group.Name == "k8s-workers" })
	k := w.keeper("nodes", 1, "-security-group", account.SecurityGroups[workers].ID)
	k.cluster, err = connect(ctx, plane.Kubeconfig, k.cloud, k.fleet)
	require.NoError(t, err)

	k.template.Image = account.Images[2].ID
	require.ErrorContains(t, k.reconcile(ctx), "is obsolete")
	require.Zero(t, w.InstancesCreated())

	k.template.Image = account.Images[0].ID
	w.pass(k)
	instance := w.Instances()[0]
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		simnode.Run(ctx, simnode.Machine{
			InstanceID:   instance.ID,
			Hostname:     instance.Name,
			Address:      instance.Address,
			Architecture: "amd64",
			CPUs:         instance.Profile.VCPUs,
			MemoryGiB:    instance.Profile.MemoryGiB,
			DiskGB:       100,
			UserData:     instance.UserData,
			Dial:         plane.DialAsNode,
			Console:      func(err error) { t.Log("console:", err) },
		})
	})
	assert.Eventually(t, func() bool {
		node, err := plane.Client.CoreV1().Nodes().Get(ctx, instance.Name, metav1.GetOptions{})
		return err == nil && slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		})
	}, 2*time.Minute, 200*time.Millisecond)
}
