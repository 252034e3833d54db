package main

import (
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// objectList is the result of a command that renders Kubernetes objects.
type objectList struct {
	Objects []*unstructured.Unstructured `json:"objects"`
}

func objectListOf(objects []unstructured.Unstructured) objectList {
	pointers := make([]*unstructured.Unstructured, len(objects))
	for i := range objects {
		pointers[i] = &objects[i]
	}
	return objectList{pointers}
}

func (t objectList) WriteText(w io.Writer, _ string) error {
	for _, object := range t.Objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}
