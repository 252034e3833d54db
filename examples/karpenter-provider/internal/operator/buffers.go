package operator

import (
	"context"

	"github.com/awslabs/operatorpkg/controller"
	"k8s.io/apimachinery/pkg/util/uuid"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	autoscalingv1beta1 "sigs.k8s.io/karpenter/pkg/apis/autoscaling/v1beta1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
)

// recountAfterBufferDeletes asks for a scheduling round when a CapacityBuffer is deleted. Karpenter 1.14 learns
// only from a round which nodes hold a buffer, and starts none then, so a quiet cluster would keep the empty nodes.
func recountAfterBufferDeletes(ctx context.Context, m manager.Manager, core []controller.Controller) error {
	buffers, err := m.GetCache().GetInformer(ctx, &autoscalingv1beta1.CapacityBuffer{})
	if err != nil {
		return err
	}
	_, err = buffers.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(any) {
		for _, c := range core {
			if provisioner, ok := c.(*provisioning.Provisioner); ok {
				provisioner.Trigger(uuid.NewUUID())
			}
		}
	}})
	return err
}
