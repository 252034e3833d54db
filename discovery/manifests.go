package discovery

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/manifest"
)

func readManifests(files [][]byte) (*objects, joinery.Report, error) {
	found := newObjects()
	var report joinery.Report
	for i, file := range files {
		docs, findings := manifest.Parse(fmt.Sprintf("file %d", i+1), file)
		report = append(report, findings...)
		for _, doc := range docs {
			report = append(report, joinery.FindingsOf(found.add(doc))...)
		}
	}
	return found, report, report.Err()
}

func (o *objects) add(doc manifest.Document) (err error) {
	switch key := doc.Namespace + "/" + doc.Name; {
	case doc.Kind == "ConfigMap":
		var cm corev1.ConfigMap
		err = doc.Decode(&cm)
		o.configMaps[key] = cm.Data
	case doc.Kind == "Namespace" && doc.Name == metav1.NamespaceSystem:
		var ns corev1.Namespace
		err = doc.Decode(&ns)
		o.systemUID = ns.UID
	case doc.Kind == "EndpointSlice" && key == "default/kubernetes":
		return decodeInto(&o.endpointSlices, doc)
	case doc.Kind == "Service" && doc.Namespace == metav1.NamespaceSystem:
		return decodeInto(&o.services, doc)
	case doc.Kind == "Node":
		return decodeInto(&o.nodes, doc)
	case doc.Kind == "DaemonSet":
		return decodeInto(&o.daemonSets, doc)
	case doc.Kind == "Lease" && doc.Name == cloudControllerManager:
		o.controllerLease = doc.Name
	case doc.Has("serverVersion"): // The output of `kubectl version -o json`.
		var version struct {
			ServerVersion struct {
				GitVersion string `json:"gitVersion"`
			} `json:"serverVersion"`
		}
		err = doc.Decode(&version)
		o.serverVersion = version.ServerVersion.GitVersion
	}
	return err
}

func decodeInto[T any](list *[]T, doc manifest.Document) error {
	var object T
	if err := doc.Decode(&object); err != nil {
		return err
	}
	*list = append(*list, object)
	return nil
}
