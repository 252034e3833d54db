package sandbox

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/joinery/joinery/ibmcloud/ibmsim"
	"github.com/joinery/joinery/internal/controlplane"
	"github.com/joinery/joinery/internal/simnode"
)

// Machines keeps one simulated machine on for each running instance. It is safe for concurrent use.
type Machines struct {
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	consoles map[string]string
}

// Consoles returns the last failure of each machine that had one, by instance name.
func (m *Machines) Consoles() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.consoles)
}

func startMachines(ctx context.Context, cloud *ibmsim.Server, plane *controlplane.ControlPlane, beforeBoot func(*simnode.Machine)) *Machines {
	m := &Machines{consoles: map[string]string{}}
	ctx, m.cancel = context.WithCancel(ctx)
	boot := func(in ibmsim.Instance) context.CancelFunc {
		machine := simnode.Machine{
			InstanceID: in.ID, Hostname: in.Name, Address: in.Address, UserData: in.UserData, Dial: plane.DialAsNode,
			Architecture: in.Profile.Architecture, CPUs: in.Profile.VCPUs, MemoryGiB: in.Profile.MemoryGiB, GPUs: in.Profile.GPUs, DiskGB: 100,
			Console: func(err error) {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.consoles[in.Name] = err.Error()
			},
		}
		if beforeBoot != nil {
			beforeBoot(&machine)
		}
		on, powerOff := context.WithCancel(ctx)
		m.running.Go(func() { simnode.Run(on, machine) })
		return powerOff
	}
	m.running.Go(func() {
		powered := map[string]context.CancelFunc{}
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			next := map[string]context.CancelFunc{}
			for _, in := range cloud.Instances() {
				if in.Status != "running" {
					continue
				}
				if next[in.ID] = powered[in.ID]; next[in.ID] == nil {
					next[in.ID] = boot(in)
				}
				delete(powered, in.ID)
			}
			for _, powerOff := range powered {
				powerOff()
			}
			powered = next
		}
	})
	return m
}

func (m *Machines) stop() {
	m.cancel()
	m.running.Wait()
}
