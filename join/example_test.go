package join_test

import (
	"fmt"

	"github.com/joinery/joinery/join"
)

func ExampleNodeBindings() {
	for _, binding := range join.NodeBindings() {
		fmt.Println(binding.Name, "is for", binding.Subjects[0].Name)
	}
	// Output:
	// joinery-node-bootstrapper is for system:bootstrappers:joinery
	// joinery-node-certificate-renewal is for system:nodes
}

func ExampleDiagnose() {
	fmt.Println(join.Diagnose("web-1", nil).Stage)
	// Output: no-request
}
