package joinery_test

import (
	"fmt"

	"github.com/joinery/joinery"
)

func ExampleFindingsOf() {
	var report joinery.Report
	report.AddError("example.zone", "spec.zone", `no zone "eu-de-4"`, "use eu-de-1")
	report.AddWarning("example.image", "spec.image", "the image is deprecated", "")
	report.AddError("example.vpc", "spec.vpc", "is required", "")

	err := fmt.Errorf("checking the class: %w", report.Err())
	for _, finding := range joinery.FindingsOf(err) {
		fmt.Println(finding.Code, "-", finding)
	}
	// Output:
	// example.zone - spec.zone: no zone "eu-de-4"; use eu-de-1
	// example.vpc - spec.vpc: is required
}
