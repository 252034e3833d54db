package demo

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// scaleDown removes the pods, and leaves the nodes to Karpenter.
func (r *run) scaleDown(ctx context.Context) error {
	r.say("scaling to zero, and advancing Karpenter's clock past its waits")
	var errs []error
	for _, doc := range r.Manifests {
		object := map[string]client.Object{
			"Deployment": &appsv1.Deployment{}, "StatefulSet": &appsv1.StatefulSet{}, "ReplicaSet": &appsv1.ReplicaSet{},
			"Job": &batchv1.Job{}, "Pod": &corev1.Pod{},
		}[doc.Kind]
		if object == nil {
			continue
		}
		object.SetName(doc.Name)
		if object.SetNamespace(doc.Namespace); doc.Namespace == "" {
			object.SetNamespace(metav1.NamespaceDefault)
		}
		if doc.Kind == "Job" || doc.Kind == "Pod" {
			errs = append(errs, r.Admin.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		} else {
			errs = append(errs, r.Admin.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`))))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	err := r.follow(ctx, func(v *view) (bool, error) {
		r.Clock.Advance(5 * time.Second)
		left, err := r.Leftovers(ctx, r.provider.Owner)
		return v.instances+len(left) == 0, err
	})
	if err == nil {
		r.say("no instance, volume, node or join token is left")
	}
	return err
}
