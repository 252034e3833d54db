package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/internal/simnode"
)

// collectTimeout allows for the collection of an instance that a spec has cut off from its NodeClaim.
const collectTimeout = 15 * time.Minute

// cluster runs one spec at a time. It keeps its sandbox for the next, unless a failure may have left something behind.
type cluster struct {
	suite *suite
	// starting is shared, since control planes that start together starve the specs that already run.
	starting *sync.Mutex
	sandbox  *sandbox.Sandbox
	provider *sandbox.Provider
	// log is the running spec's file for what the provider says.
	log  atomic.Pointer[os.File]
	spec atomic.Pointer[spec]
}

// run returns an error only if the spec could not be tried.
func (c *cluster) run(ctx context.Context, s spec) (result, error) {
	log, err := os.Create(c.suite.path(s.id + ".provider.log"))
	if err != nil {
		return result{}, err
	}
	defer log.Close()
	c.log.Store(log)
	c.spec.Store(&s)
	if c.sandbox == nil {
		if err := c.start(ctx); err != nil {
			return result{}, err
		}
	}
	started := time.Now()
	r := result{spec: s, log: c.suite.path(s.id + ".log"), failure: c.suite.run(ctx, s, c.sandbox.Kubeconfig)}
	if r.failure == "" {
		r.failure = c.leak(ctx)
	}
	r.took = time.Since(started)
	if r.failure != "" {
		fmt.Fprintln(log, "consoles:", c.sandbox.Machines.Consoles())
		if err := errors.Join(c.sandbox.Err(), c.stop()); err != nil {
			r.failure = fmt.Sprintf("its sandbox broke: %v", err)
		}
	}
	return r, nil
}

func (c *cluster) start(ctx context.Context) (err error) {
	c.starting.Lock()
	defer c.starting.Unlock()
	c.sandbox, err = sandbox.Start(ctx, sandbox.Options{
		Cloud: ibmsim.Options{Account: new(ibmsim.LargeAccount())},
		BeforeBoot: func(m *simnode.Machine) {
			m.BootTime = c.spec.Load().bootTime()
			m.MayStart = c.spec.Load().mayStart
		},
		Progress: os.Stderr,
		// With no node at all, a pod sits out its whole backoff, which is longer than a simulated boot.
		// Specs that disrupt a node as soon as it exists would then find it empty.
		SchedulerMaxBackoff: time.Second,
	})
	if err != nil {
		return err
	}
	logger := funcr.NewJSON(func(line string) { fmt.Fprintln(c.log.Load(), line) }, funcr.Options{LogTimestamp: true, Verbosity: 1})
	c.provider, err = c.sandbox.StartProvider(ctx, logger, func(o *operator.Options) {
		gates := &o.Core.FeatureGates
		gates.NodeRepair = true
		gates.StaticCapacity = true
		gates.CapacityBuffer = true
		o.WatchInterval = 0 // The default, as installed.
	})
	if err != nil {
		return err
	}
	return c.awaitProvider(ctx)
}

// awaitProvider takes a class through its life. The suite expects a provider that is up, and gives it only seconds for some things.
func (c *cluster) awaitProvider(ctx context.Context) error {
	if err := c.sandbox.ApplyYAML(ctx, string(nodeClass)); err != nil {
		return err
	}
	class := &v1alpha1.IBMNodeClass{}
	until := func(holds func(readErr error) bool) error {
		return wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
			return holds(c.sandbox.Admin.Get(ctx, client.ObjectKey{Name: "default"}, class)), nil
		})
	}
	if err := until(func(err error) bool { return err == nil && class.StatusConditions().Root().IsTrue() }); err != nil {
		return fmt.Errorf("waiting for the suite's IBMNodeClass to be Ready: %w; see %s", err, c.log.Load().Name())
	}
	if err := c.sandbox.Admin.Delete(ctx, class); err != nil {
		return err
	}
	if err := until(apierrors.IsNotFound); err != nil {
		return fmt.Errorf("waiting for the suite's IBMNodeClass to go: %w; see %s", err, c.log.Load().Name())
	}
	return nil
}

// leak checks what the suite cannot see: that the cloud is empty again.
func (c *cluster) leak(ctx context.Context) (failure string) {
	var instances, volumes int
	if err := wait.PollUntilContextTimeout(ctx, time.Second, collectTimeout, true, func(context.Context) (bool, error) {
		instances = len(c.sandbox.Cloud.Instances())
		volumes = len(c.sandbox.Cloud.Volumes())
		return instances+volumes == 0, nil
	}); err != nil {
		return fmt.Sprintf("the spec passed, but %d instances and %d volumes were still there %s later", instances, volumes, collectTimeout)
	}
	return ""
}

func (c *cluster) stop() (err error) {
	if c.provider != nil {
		err = c.provider.Stop()
	}
	if c.sandbox != nil {
		c.sandbox.Stop()
	}
	c.provider = nil
	c.sandbox = nil
	return err
}
