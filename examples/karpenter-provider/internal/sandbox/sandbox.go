// Package sandbox is the world of the demo and the end-to-end tests: a real control plane,
// the real provider under its own RBAC, and a simulated cloud with simulated machines.
package sandbox

import (
	"context"
	_ "embed"
	"io"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/joinery/joinery/examples/karpenter-provider/chart"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/internal/controlplane"
	"github.com/joinery/joinery/internal/manifest"
	"github.com/joinery/joinery/internal/simnode"
)

// Namespace is the provider's, and the name of its service account.
const Namespace = "karpenter"

const credentials = `
apiVersion: v1
kind: Namespace
metadata: {name: karpenter}
---
apiVersion: v1
kind: Secret
metadata: {name: karpenter-ibm-credentials, namespace: karpenter}
stringData: {ibmApiKey: ` + ibmsim.APIKey + `}
`

var (
	//go:embed blockstorage.yaml
	blockStorage []byte
	//go:embed flannel.yaml
	flannel []byte
)

// Options configure a Sandbox.
type Options struct {
	Cloud ibmsim.Options
	// BeforeBoot may change what a machine was given, to show that it then fails to join.
	BeforeBoot func(*simnode.Machine)
	// SlowHeartbeats has machines renew their leases every 40 seconds, not 10, so that a thousand leave a small host some time.
	SlowHeartbeats bool
	// SchedulerMaxBackoff is the longest that kube-scheduler waits to try a pod again. It does not apply to Plane.
	SchedulerMaxBackoff time.Duration
	// BlockStorage installs IBM's block storage driver, as far as simulated machines play it.
	BlockStorage bool
	// Flannel installs a CNI. Without one, simulated machines are Ready all the same.
	Flannel bool
	// Uninstalled leaves the CRDs and RBAC out, for Helm to install.
	Uninstalled bool
	// Plane, if set, is used in place of a new control plane. It is still stopped by Stop.
	Plane *controlplane.ControlPlane
	// Progress gets a line if programs have to be installed first.
	Progress io.Writer
}

// Sandbox is a running world.
type Sandbox struct {
	*controlplane.ControlPlane
	// Admin reads and writes anything, without a cache.
	Admin client.Client
	Cloud *ibmsim.Server
	// Clock is the provider's, Karpenter's and the cloud's.
	Clock    *Clock
	Machines *Machines

	options Options
}

// Start starts everything but the provider.
func Start(ctx context.Context, o Options) (*Sandbox, error) {
	if err := operator.Prepare(); err != nil {
		return nil, err
	}
	var objects []manifest.Document
	texts := [][]byte{[]byte(credentials)}
	if !o.Uninstalled {
		texts = slices.AppendSeq(append(texts, []byte(chart.RBAC)), maps.Values(chart.CRDs()))
	}
	if o.BlockStorage {
		texts = append(texts, blockStorage)
	}
	if o.Flannel {
		texts = append(texts, flannel)
	}
	for _, text := range texts {
		docs, report := manifest.Parse("built-in manifest", text)
		if err := report.Err(); err != nil {
			return nil, err
		}
		objects = append(objects, docs...)
	}
	plane, err := planeWith(ctx, objects, o)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{ControlPlane: plane, options: o}
	s.Admin, err = client.New(plane.Config, client.Options{})
	if err == nil {
		err = s.StartCloud(ctx, o.Cloud)
	}
	if err != nil {
		plane.Stop()
		return nil, err
	}
	return s, nil
}

func planeWith(ctx context.Context, objects []manifest.Document, o Options) (*controlplane.ControlPlane, error) {
	if o.Plane != nil {
		return o.Plane, o.Plane.Apply(ctx, objects)
	}
	options := controlplane.Options{Objects: objects, Progress: o.Progress, SchedulerMaxBackoff: o.SchedulerMaxBackoff}
	if o.SlowHeartbeats {
		options.ControllerManagerFlags = []string{"--node-monitor-grace-period=160s"}
	}
	return controlplane.Start(ctx, options)
}

// StartCloud replaces the cloud, its machines and the clock, and keeps the control plane. Stop providers first.
func (s *Sandbox) StartCloud(ctx context.Context, options ibmsim.Options) error {
	clock := &Clock{}
	options.Now = clock.Now
	cloud, err := ibmsim.Start(options)
	if err != nil {
		return err
	}
	if s.Cloud != nil {
		s.Machines.stop()
		s.Cloud.Close()
	}
	s.Cloud = cloud
	s.Clock = clock
	s.Machines = startMachines(ctx, cloud, s.ControlPlane, s.options)
	return nil
}

// Stop ends the machines, the cloud and the control plane. Stop providers first.
func (s *Sandbox) Stop() {
	s.Machines.stop()
	s.Cloud.Close()
	s.ControlPlane.Stop()
}
