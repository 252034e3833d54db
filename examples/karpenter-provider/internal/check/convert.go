package check

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/internal/manifest"
)

const (
	// peerGroup is the API group of kubernetes-sigs/karpenter-provider-ibm-cloud.
	peerGroup     = "karpenter-ibm.sh"
	ourAPIVersion = v1alpha1.Group + "/" + v1alpha1.Version
)

// Convert rewrites the other provider's documents, in place, for this one and returns them all as YAML.
func Convert(docs []manifest.Document) ([]byte, joinery.Report, error) {
	isPeers := slices.ContainsFunc(docs, func(doc manifest.Document) bool { return bytes.Contains(doc.JSON(), []byte(peerGroup)) })
	var out bytes.Buffer
	var report joinery.Report
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, doc := range docs {
		switch {
		case doc.Kind == kindNodeClass && strings.HasPrefix(doc.APIVersion, peerGroup+"/"):
			report = append(report, convertClass(&doc)...)
		case doc.Kind == kindNodePool:
			report = append(report, convertPool(doc)...)
		}
		report = append(report, doc.MistypedKind(kindNodeClass, kindNodePool)...)
		renameLabels(doc.Node)
		if err := encoder.Encode(doc.Node); err != nil {
			return nil, nil, err
		}
	}
	if !isPeers {
		report.AddWarning("convert.nothing", "", "the input has nothing of the group "+peerGroup+", so nothing is changed", "give the other provider's classes and pools")
	}
	if len(docs) == 0 {
		return nil, report, nil
	}
	err := encoder.Close()
	return out.Bytes(), report, err
}

func convertClass(doc *manifest.Document) (report joinery.Report) {
	doc.APIVersion = ourAPIVersion
	set(doc.Node, "apiVersion", ourAPIVersion)
	forgetCluster(doc.Node)
	spec := manifest.Find(doc.Node, "spec")
	drop := func(parent *yaml.Node, key, why, fix string, path ...string) {
		if manifest.Find(parent, key) != nil {
			report.AddWarning("convert.dropped", doc.Position(append(path, key)...), key+" is left out: "+why, fix)
			remove(parent, key)
		}
	}
	drop(spec, "iksDynamicPools", "this provider grows existing worker pools only", "create a pool for each flavor, and a class for each pool", "spec")
	if groups := manifest.Find(spec, "loadBalancerIntegration", "targetGroups"); groups != nil {
		for i, group := range groups.Content {
			drop(group, "healthCheck", "a health check belongs to the pool, which this provider never changes", "set it on the pool",
				"spec", "loadBalancerIntegration", "targetGroups", strconv.Itoa(i))
		}
	}
	var converted v1alpha1.IBMNodeClass
	_ = doc.Decode(&converted) // What cannot be read is reported by the check.
	if script := converted.Spec.UserData; script != "" && converted.Spec.Mode() != v1alpha1.BootstrapIKS {
		report.AddWarning("convert.user-data", doc.Position("spec", "userData"),
			"there userData replaces the bootstrap, so bootstrapMode becomes user-data and the script must join the node by itself",
			"to run it before this provider's join instead, set bootstrapMode to cloud-init")
		set(spec, "bootstrapMode", string(v1alpha1.BootstrapUserData))
		set(spec, "userData", strings.ReplaceAll(script, "{{", `{{"{{"}}`)) // Here it is a template.
		drop(spec, "userDataAppend", "it never ran beside userData", "", "spec")
	}
	return report
}

func convertPool(doc manifest.Document) (report joinery.Report) {
	ref := manifest.Find(doc.Node, "spec", "template", "spec", "nodeClassRef")
	isPeers := func(key string) bool {
		value := manifest.Find(ref, key)
		return value != nil && strings.HasPrefix(value.Value, peerGroup)
	}
	if !isPeers("group") && !isPeers("apiVersion") && !isPeers("apiGroup") {
		return nil
	}
	remove(ref, "apiVersion")
	remove(ref, "apiGroup")
	set(ref, "group", v1alpha1.Group)
	forgetCluster(doc.Node)
	set(manifest.Find(doc.Node, "metadata"), "name", doc.Name+"-ibm")
	report.AddInfo("convert.pool-renamed", doc.Position(), "a NodePool's class cannot change its group, so "+doc.Name+" becomes the new pool "+doc.Name+"-ibm",
		"update any pod that selects karpenter.sh/nodepool")
	return report
}

// forgetCluster removes what `kubectl get` adds, which belongs to the old object.
func forgetCluster(object *yaml.Node) {
	remove(object, "status")
	metadata := manifest.Find(object, "metadata")
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "finalizers"} {
		remove(metadata, key)
	}
	for _, key := range []string{
		"kubectl.kubernetes.io/last-applied-configuration", "karpenter.sh/nodepool-hash", "karpenter.sh/nodepool-hash-version",
		peerGroup + "/nodeclass-hash", peerGroup + "/nodeclass-hash-version",
	} {
		remove(manifest.Find(metadata, "annotations"), key)
	}
}

// renameLabels covers the labels that the other provider sets, wherever they are required or selected.
func renameLabels(node *yaml.Node) {
	name, isPeers := strings.CutPrefix(node.Value, peerGroup+"/")
	if isPeers && slices.Contains([]string{"instance-family", "instance-size", "instance-cpu", "instance-memory", "ibmnodeclass"}, name) {
		node.Value = v1alpha1.Group + "/" + name
	}
	for _, child := range node.Content {
		renameLabels(child)
	}
}

func set(mapping *yaml.Node, key, value string) {
	if existing := manifest.Find(mapping, key); existing != nil {
		existing.SetString(value)
	} else if mapping != nil {
		mapping.Content = append(mapping.Content,
			&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key, Line: mapping.Line}, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: mapping.Line})
	}
}

func remove(mapping *yaml.Node, key string) {
	if value := manifest.Find(mapping, key); value != nil {
		i := slices.Index(mapping.Content, value) - 1
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	}
}
