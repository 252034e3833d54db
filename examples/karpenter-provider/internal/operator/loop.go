package operator

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// loop repeats a pass on the leader. The interval is from start to start, so that a slow pass does not put off the next.
type loop struct {
	name     string
	interval time.Duration
	pass     func(context.Context) error
	// overlaps starts a pass on time even if the last has not ended.
	overlaps bool
}

func (l loop) Register(_ context.Context, m manager.Manager) error {
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		ctx = log.IntoContext(ctx, m.GetLogger().WithValues("controller", l.name))
		ticker := time.NewTicker(l.interval)
		defer ticker.Stop()
		var passes sync.WaitGroup
		defer passes.Wait()
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
			}
			passes.Go(func() {
				if err := l.pass(ctx); err != nil && ctx.Err() == nil {
					log.FromContext(ctx).Error(err, "the pass failed, and will be repeated")
				}
			})
			if !l.overlaps {
				passes.Wait()
			}
		}
	}))
}
