package operator

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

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
