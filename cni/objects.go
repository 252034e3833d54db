package cni

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/joinery/joinery/cni/internal/plan"
)

// newObjects labels each object as part of the named whole, so that stale ones can be pruned.
func newObjects(partOf string, planned ...plan.Object) []unstructured.Unstructured {
	objects := make([]unstructured.Unstructured, len(planned))
	for i, p := range planned {
		object := &objects[i]
		// The bodies are this package's own plain structs, which always make the round trip.
		body, _ := json.Marshal(p.Body)
		_ = utiljson.Unmarshal(body, &object.Object)
		object.SetAPIVersion(p.APIVersion)
		object.SetKind(p.Kind)
		object.SetName(p.Name)
		object.SetNamespace(p.Namespace)
		object.SetLabels(map[string]string{"app.kubernetes.io/managed-by": "joinery", "app.kubernetes.io/part-of": partOf})
	}
	return objects
}
