package nodeclass

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
)

// Observer settles one condition of a class from what another controller has seen.
type Observer struct {
	Condition string
	// Report makes no call. An error finding makes the condition False. The class still has the condition's last value.
	Report func(class *v1alpha1.IBMNodeClass) joinery.Report
}

// Wakeups lets other controllers have a class reconciled at once. The zero value is ready, and it is safe for concurrent use.
type Wakeups struct {
	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// Wake queues the class. Before the controller starts it does nothing, because every class is reconciled then.
func (w *Wakeups) Wake(class string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue != nil {
		w.queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Name: class}})
	}
}

// Start makes Wakeups a source of the class's controller.
func (w *Wakeups) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = queue
	return nil
}
