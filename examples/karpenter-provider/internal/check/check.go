// Package check finds mistakes in manifests before they are applied, and converts those of the kubernetes-sigs provider.
package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/internal/manifest"
	"github.com/joinery/joinery/internal/suggest"
)

const (
	kindNodeClass = v1alpha1.Kind
	kindNodePool  = "NodePool"
)

// Preflight judges a class that its schema accepts. Its findings' paths are fields.
type Preflight func(context.Context, *v1alpha1.IBMNodeClass) (joinery.Report, error)

// Manifests checks every IBMNodeClass and NodePool among the documents, and ignores the rest.
func Manifests(ctx context.Context, docs []manifest.Document, preflight Preflight) (checked int, report joinery.Report, err error) {
	schemas, err := loadSchemas()
	if err != nil {
		return 0, nil, err
	}
	var classes []string
	for _, doc := range docs {
		if doc.Kind == kindNodeClass {
			classes = append(classes, doc.Name)
		}
	}
	for _, doc := range docs {
		var findings joinery.Report
		switch doc.Kind {
		case kindNodeClass:
			if findings, err = checkClass(ctx, doc, schemas[doc.Kind], preflight); err != nil {
				return 0, nil, err
			}
		case kindNodePool:
			findings = checkPool(ctx, doc, schemas[doc.Kind], classes)
		default:
			for _, finding := range doc.MistypedKind(kindNodeClass, kindNodePool) {
				finding.Severity = joinery.SeverityError // The API server would refuse it.
				report = append(report, finding)
			}
			continue
		}
		checked, report = checked+1, append(append(report, checkName(doc)...), findings...)
	}
	if checked == 0 {
		report.AddError("check.nothing", "", "the input has no IBMNodeClass and no NodePool", "give the files that have them")
	}
	return checked, report, nil
}

// checkName covers what the API server checks outside the CRD's schema.
func checkName(doc manifest.Document) (report joinery.Report) {
	switch causes := validation.IsDNS1123Subdomain(doc.Name); {
	case doc.Name == "" && !doc.Has("metadata", "generateName"):
		report.AddError("check.invalid", doc.Position("metadata"), "this "+doc.Kind+" has no metadata.name", "name it")
	case doc.Name != "" && len(causes) > 0:
		report.AddError("check.invalid", doc.Position("metadata", "name"), fmt.Sprintf("metadata.name %q is not a valid name", doc.Name),
			"use at most 253 lower-case letters, digits, hyphens and dots")
	}
	return report
}

func checkClass(ctx context.Context, doc manifest.Document, rules schema, preflight Preflight) (report joinery.Report, _ error) {
	switch {
	case strings.HasPrefix(doc.APIVersion, peerGroup+"/"):
		report.AddInfo("check.other-provider", doc.Position("apiVersion"), doc.Name+" is for the kubernetes-sigs provider, and is checked as it would be converted",
			"run `karpenter-provider convert`")
		report = append(report, convertClass(&doc)...)
	case doc.APIVersion != ourAPIVersion:
		report.AddError("check.invalid", doc.Position("apiVersion"), fmt.Sprintf("apiVersion is %q", doc.APIVersion), "write "+ourAPIVersion)
	}
	class := &v1alpha1.IBMNodeClass{}
	report = slices.Concat(report, doc.DecodeStrict(class), rules.check(ctx, doc))
	if report.HasErrors() {
		return report, nil
	}
	findings, err := preflight(ctx, class)
	for _, finding := range findings {
		if finding.Path != "" {
			finding.Message = finding.Path + ": " + finding.Message
		}
		finding.Path = positionOf(doc, finding.Path)
		report = append(report, finding)
	}
	return report, err
}

// positionOf returns the file and line of a field that is written as "spec.securityGroups[1]".
func positionOf(doc manifest.Document, field string) string {
	return doc.Position(strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) })...)
}

func checkPool(ctx context.Context, doc manifest.Document, rules schema, classes []string) joinery.Report {
	pool := &karpv1.NodePool{}
	report := append(doc.DecodeStrict(pool), rules.check(ctx, doc)...)
	at := doc.Position("spec", "template", "spec", "nodeClassRef")
	switch ref := pool.Spec.Template.Spec.NodeClassRef; {
	case ref == nil || ref.Kind != kindNodeClass:
	case ref.Group != "" && ref.Group != v1alpha1.Group && ref.Group != peerGroup:
		report.AddError("check.invalid", at, fmt.Sprintf("nodeClassRef.group is %q", ref.Group), "write "+v1alpha1.Group)
	case len(classes) > 0 && !slices.Contains(classes, ref.Name):
		report.AddWarning("check.class-missing", at, fmt.Sprintf("the input has no IBMNodeClass %q", ref.Name), suggest.Fix(ref.Name, classes))
	}
	return report
}
