package cni

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/joinery/joinery/cni/internal/plan"
)

// Objects are manifests in the order to apply them. They hold only the fields that were set, as server-side apply wants.
type Objects []*unstructured.Unstructured

// YAML returns the objects as one stream of documents.
func (objects Objects) YAML() ([]byte, error) {
	docs := make([][]byte, len(objects))
	for i, object := range objects {
		var err error
		if docs[i], err = yaml.Marshal(object.Object); err != nil {
			return nil, err
		}
	}
	return bytes.Join(docs, []byte("---\n")), nil
}

// newObjects labels each object as part of the named whole, so that stale ones can be pruned.
func newObjects(partOf string, planned ...plan.Object) Objects {
	objects := make(Objects, len(planned))
	for i, p := range planned {
		object := &unstructured.Unstructured{}
		// The bodies are this package's own plain structs, which always make the round trip.
		body, _ := json.Marshal(p.Body)
		_ = utiljson.Unmarshal(body, &object.Object)
		object.SetAPIVersion(p.APIVersion)
		object.SetKind(p.Kind)
		object.SetName(p.Name)
		object.SetNamespace(p.Namespace)
		object.SetLabels(map[string]string{"app.kubernetes.io/managed-by": "joinery", "app.kubernetes.io/part-of": partOf})
		objects[i] = object
	}
	return objects
}
