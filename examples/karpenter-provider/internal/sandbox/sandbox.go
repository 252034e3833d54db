// Package sandbox is the world of the demo and the end-to-end tests: a real control plane,
// the real provider under its own RBAC, and a simulated cloud with simulated machines.
package sandbox

import (
	"context"
	"errors"
	"flag"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/joinery/joinery/examples/karpenter-provider/chart"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/ibmcloud"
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

// Options configure a Sandbox.
type Options struct {
	Cloud ibmsim.Options
	// BeforeBoot may change what a machine was given, to show that it then fails to join.
	BeforeBoot func(*simnode.Machine)
	// Uninstalled leaves the CRDs and RBAC out, for Helm to install.
	Uninstalled bool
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
	for _, text := range texts {
		docs, report := manifest.Parse("built-in manifest", text)
		if err := report.Err(); err != nil {
			return nil, err
		}
		objects = append(objects, docs...)
	}
	plane, err := controlplane.Start(ctx, controlplane.Options{Objects: objects, Progress: o.Progress})
	if err != nil {
		return nil, err
	}
	s := &Sandbox{ControlPlane: plane, Clock: &Clock{}}
	o.Cloud.Now = s.Clock.Now
	if s.Admin, err = client.New(plane.Config, client.Options{}); err == nil {
		s.Cloud, err = ibmsim.Start(o.Cloud)
	}
	if err != nil {
		plane.Stop()
		return nil, err
	}
	s.Machines = startMachines(ctx, s.Cloud, plane, o.BeforeBoot)
	return s, nil
}

// Stop ends the machines, the cloud and the control plane. Stop providers first.
func (s *Sandbox) Stop() {
	s.Machines.stop()
	s.Cloud.Close()
	s.ControlPlane.Stop()
}

// Provider is a running provider.
type Provider struct {
	*operator.Operator
	// Stop ends it, and returns why it had ended if it already had. It may be called again.
	Stop func() error
}

// StartProvider runs a provider that has exactly the chart's rights. Each adjustment may change its options.
func (s *Sandbox) StartProvider(ctx context.Context, logger logr.Logger, adjust ...func(*operator.Options)) (*Provider, error) {
	config, err := s.ServiceAccountConfig(ctx, Namespace, Namespace)
	if err != nil {
		return nil, err
	}
	core, flags := &options.Options{}, &options.FlagSet{FlagSet: flag.NewFlagSet("karpenter", flag.ContinueOnError)}
	core.AddFlags(flags)
	if err := core.Parse(flags, "--metrics-port=0", "--health-probe-port=0", "--disable-leader-election", "--disable-cluster-state-observability"); err != nil {
		return nil, err
	}
	o := operator.Options{
		Config: config, Core: core, BindAddress: "127.0.0.1", Namespace: Namespace, Clock: s.Clock, Logger: logger,
		IBM:           ibmcloud.Options{Endpoints: ibmcloud.EndpointsAt(s.Cloud.URL()), RequestsPerSecond: 200, RetryWait: 50 * time.Millisecond},
		WatchInterval: time.Second, CollectLimit: 20,
	}
	for _, change := range adjust {
		change(&o)
	}
	assembled, err := operator.New(ctx, o)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- assembled.Run(ctx) }()
	return &Provider{assembled, sync.OnceValue(func() error {
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})}, nil
}
