package joinery_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/joinery/joinery"

// area returns a package's top directory, or "" for the root.
func area(path string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, module), "/"), "/")
	return top
}

func within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }

// brokenRule says why pkg may not depend on dependency, or returns "".
func brokenRule(pkg, dependency string, direct bool) string {
	independent := []string{"discovery", "bootstrap", "instancetype", "placement", "network", "proxy", "cni"}
	isStandard := !strings.Contains(strings.Split(dependency, "/")[0], ".")
	isIBM := within(dependency, "github.com/IBM")
	mayUseProxy := area(pkg) == "bootstrap" || within(pkg, module+"/cni/tanzu")
	switch other := area(dependency); {
	case pkg == module && !isStandard:
		return "the root package uses only the standard library"
	case isIBM && direct && pkg != module+"/ibmcloud":
		return "only ibmcloud imports IBM's SDKs"
	case within(dependency, "sigs.k8s.io/karpenter") && !within(pkg, module+"/examples/karpenter-provider"):
		return "only the provider imports Karpenter"
	case within(dependency, "sigs.k8s.io/controller-runtime") && !within(pkg, module+"/examples/karpenter-provider"):
		return "only the provider imports controller-runtime"
	case (area(pkg) == "join" || area(pkg) == "preflight") && isIBM:
		return "join and preflight know no cloud's API"
	case slices.Contains([]string{"instancetype", "placement", "network", "proxy"}, area(pkg)) && (isIBM || strings.Contains(dependency, "k8s.io/")):
		return "the light packages pull in no Kubernetes or IBM module"
	case pkg == module+"/ibmcloud/ibmsim" && dependency == module+"/ibmcloud", pkg == module+"/internal/simnode" && other == "bootstrap":
		return "a simulator shares no code with what it tests"
	case slices.Contains(independent, area(pkg)) && within(dependency, module) &&
		!slices.Contains([]string{"", "internal", area(pkg)}, other) && (other != "proxy" || !mayUseProxy):
		return "the packages meet only in the root"
	}
	return ""
}

func TestPackagesKeepToTheImportRules(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	checked := 0
	for line := range strings.Lines(string(out)) {
		columns := strings.Split(line, "|")
		if pkg, imports := columns[0], strings.Fields(columns[1]); within(pkg, module) {
			checked++
			for dependency := range strings.FieldsSeq(columns[2]) {
				assert.Empty(t, brokenRule(pkg, dependency, slices.Contains(imports, dependency)), "%s depends on %s", pkg, dependency)
			}
		}
	}
	assert.Greater(t, checked, 10)
}

func TestImportRulesCatchWhatTheyForbid(t *testing.T) {
	for pkg, dependency := range map[string]string{
		"":                  "go.yaml.in/yaml/v3",
		"/placement":        "k8s.io/api/core/v1",
		"/discovery":        module + "/proxy",
		"/bootstrap":        module + "/ibmcloud",
		"/join":             "github.com/IBM/go-sdk-core/v5/core",
		"/preflight":        "sigs.k8s.io/controller-runtime/pkg/client",
		"/cni":              module + "/proxy",
		"/ibmcloud":         "sigs.k8s.io/karpenter/pkg/apis",
		"/examples/joinery": "github.com/IBM/vpc-go-sdk/vpcv1",
		"/internal/simnode": module + "/bootstrap",
	} {
		assert.NotEmpty(t, brokenRule(module+pkg, dependency, true), "%s on %s", pkg, dependency)
	}
}
