// Package operator assembles Karpenter core and the provider's controllers into one manager.
//
// It stands in for Karpenter's own operator.NewOperator, which reads the process's
// arguments, panics on failure and has a fixed clock, so cannot serve the demo and the tests.
package operator

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/awslabs/operatorpkg/controller"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	coremetrics "sigs.k8s.io/karpenter/pkg/cloudprovider/metrics"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/balancer"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/iks"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/join"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/metrics"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/provider"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/placement"
)

// Options configure an Operator.
type Options struct {
	Config *rest.Config
	// Core are Karpenter's own options. A port of 0 switches its listener off.
	Core *options.Options
	// BindAddress is where metrics and probes listen. Empty means every interface.
	BindAddress string
	// Namespace holds the credentials and the lease.
	Namespace string
	// ClusterID marks this cluster's instances. The default is the UID of kube-system.
	ClusterID string
	// IBM is the base of every region's client. Its keys are used when the Secret has none.
	IBM ibmcloud.Options
	// LeaseDuration is how long a standby waits for a leader that has died. The default is 15 seconds.
	LeaseDuration time.Duration
	// WatchInterval is how often pending instances are listed. The default is 5 seconds.
	WatchInterval time.Duration
	// CollectInterval is how often orphans are looked for. The default is 2 minutes.
	CollectInterval time.Duration
	CollectDryRun   bool
	// CollectLimit is the most orphans that one pass deletes.
	CollectLimit int
	// VMMemoryFraction is the guess at what a guest keeps, until a real node has reported.
	VMMemoryFraction float64
	Clock            clock.Clock
	Logger           logr.Logger
}

// Operator is the assembled controller.
type Operator struct {
	Provider *provider.Provider
	manager  manager.Manager
}

// registerGlobals writes to the variables through which Karpenter core learns of a provider.
var registerGlobals = sync.OnceValue(func() error {
	karpv1.RestrictedLabelDomains.Insert(v1alpha1.Group)
	karpv1.WellKnownLabels.Insert(v1alpha1.LabelInstanceFamily, v1alpha1.LabelInstanceSize,
		v1alpha1.LabelInstanceCPU, v1alpha1.LabelInstanceMemory, v1alpha1.LabelInstanceGPUCount)
	return v1alpha1.AddToScheme(scheme.Scheme)
})

// Prepare registers the provider's types and labels. New does it too, but a
// process that uses client-go's global scheme concurrently must do it first.
func Prepare() error { return registerGlobals() }

// New assembles the operator. It needs the API server, and the CRDs installed.
func New(ctx context.Context, o Options) (*Operator, error) {
	if err := Prepare(); err != nil {
		return nil, err
	}
	ctx = log.IntoContext(options.ToContext(ctx, o.Core), o.Logger)
	m, err := newManager(ctx, o)
	if err != nil {
		return nil, err
	}
	kube, err := kubernetes.NewForConfig(m.GetConfig())
	if err != nil {
		return nil, err
	}
	if o.ClusterID == "" {
		system, err := kube.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("reading the cluster's identity: %w", err)
		}
		o.ClusterID = string(system.UID)
	}

	o.IBM.Transport = metrics.NewTransport(o.IBM.Transport)
	p := &provider.Provider{
		Client:   m.GetClient(),
		Tokens:   kube.CoreV1().Secrets(metav1.NamespaceSystem),
		Account:  cloud.NewAccount(m.GetAPIReader(), o.Namespace, o.IBM, o.Clock),
		Classes:  &nodeclass.Store{},
		Placer:   placement.New(placement.Options{Now: o.Clock.Now}),
		Owner:    ibmcloud.Owner(o.ClusterID),
		Recorder: events.NewRecorder(m.GetEventRecorderFor("karpenter")), //nolint:staticcheck // Karpenter takes the old interface.
		Clock:    o.Clock,
	}
	p.Workers = &iks.Workers{Client: p.Client, Live: m.GetAPIReader(), Account: p.Account, Clock: p.Clock}
	watch := cmp.Or(o.WatchInterval, 5*time.Second)
	urgent, err := client.New(m.GetConfig(), client.Options{HTTPClient: m.GetHTTPClient(), Mapper: m.GetRESTMapper()})
	if err != nil {
		return nil, err
	}
	watcher := &provider.Watcher{Provider: p, Urgent: urgent}
	collector := &provider.Collector{Provider: p, Live: m.GetAPIReader(), DryRun: o.CollectDryRun, Limit: o.CollectLimit}
	ours := []controller.Controller{
		p,
		&nodeclass.Controller{
			Client: p.Client, Kube: kube, Account: p.Account, Placer: p.Placer, Store: p.Classes,
			Owner: p.Owner, Namespace: o.Namespace, VMMemoryFraction: o.VMMemoryFraction, Clock: p.Clock,
		},
		&join.Approver{Client: p.Client, Tokens: p.Tokens, Owner: p.Owner, AddressOf: p.Address},
		loop{"join.gate", time.Second, (&join.Gate{Client: p.Client, Classes: p.Classes, Recorder: p.Recorder, Clock: p.Clock}).Pass},
		loop{"join.progress", watch, (&join.Progress{Client: p.Client, Account: p.Account, Owner: p.Owner, Recorder: p.Recorder, Clock: p.Clock}).Pass},
		loop{"balancer", watch, (&balancer.Controller{Client: p.Client, Account: p.Account, Classes: p.Classes, Recorder: p.Recorder, Clock: p.Clock}).Pass},
		loop{"iks", watch, p.Workers.Pass},
		loop{"instance.capacity", watch, (&provider.Calibrator{Provider: p}).Pass},
		loop{"instance.watcher", watch, watcher.Pass},
		loop{"instance.collector", cmp.Or(o.CollectInterval, 2*time.Minute), collector.Pass},
		loop{"node.collector", cmp.Or(o.CollectInterval, 2*time.Minute), collector.CollectNodes},
	}

	overlays := nodeoverlay.NewInstanceTypeStore()
	measured := coremetrics.Decorate(p)
	overlaid := overlay.Decorate(measured, p.Client, overlays)
	core := controllers.NewControllers(ctx, m, p.Clock, p.Client, p.Recorder, overlaid, measured, state.NewCluster(p.Clock, p.Client, overlaid), overlays)
	for _, c := range append(ours, core...) {
		if err := c.Register(ctx, m); err != nil {
			return nil, fmt.Errorf("registering %T: %w", c, err)
		}
	}
	if o.Core.FeatureGates.CapacityBuffer {
		if err := recountAfterBufferDeletes(ctx, m, core); err != nil {
			return nil, fmt.Errorf("watching CapacityBuffers: %w", err)
		}
	}
	return &Operator{Provider: p, manager: m}, nil
}

// CheckCredentials logs whether IBM accepts the credentials, so that a wrong key shows before any class exists.
func (o *Operator) CheckCredentials(ctx context.Context, region string) {
	ibm, err := o.Provider.Account.Client(ctx, region)
	if err == nil {
		_, err = ibm.VPCs(ctx)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "the credentials do not work", "region", region)
		return
	}
	log.FromContext(ctx).Info("the credentials work", "region", region)
}

// Run runs until the context ends.
func (o *Operator) Run(ctx context.Context) error {
	defer o.Provider.Account.Stop()
	return o.manager.Start(ctx)
}

// loop repeats a pass on the leader. The interval is from start to start, so that a slow pass does not put off the next.
type loop struct {
	name     string
	interval time.Duration
	pass     func(context.Context) error
}

func (l loop) Register(_ context.Context, m manager.Manager) error {
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		ctx = log.IntoContext(ctx, m.GetLogger().WithValues("controller", l.name))
		ticker := time.NewTicker(l.interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
			}
			if err := l.pass(ctx); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "the pass failed, and will be repeated")
			}
		}
	}))
}
