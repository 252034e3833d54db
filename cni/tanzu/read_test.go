package tanzu_test

import (
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/tanzu"
	"github.com/joinery/joinery/internal/testenv"
	"github.com/joinery/joinery/internal/tkg/tkgtest"
)

func text(content string) []joinery.File {
	return []joinery.File{{Name: "c.yaml", Data: []byte(content)}}
}

func TestValuesAreReadAsUsersWriteThem(t *testing.T) {
	config, report := tanzu.Read(text(`#! ytt comment
cni: " calico "
NAMESPACE:
SERVICE_DOMAIN: ""
CLUSTER_CIDR: [100.96.0.0/11, "fd00::/48"]
VSPHERE_SERVER: vc
VSPHERE_INSECURE: "True"
VSPHERE_PASSWORD: 0123
NSXT_POD_ROUTING_ENABLED: yes
NSXT_ALLOW_UNVERIFIED_SSL: "false"
NSXT_PASSWORD: <encoded:cGFzcyB3b3Jk>
`), tanzu.ReadOptions{})
	require.Empty(t, report)
	assert.Equal(t, joinery.CNICalico, config.CNI)
	assert.Equal(t, []netip.Prefix{netip.MustParsePrefix("100.96.0.0/11"), netip.MustParsePrefix("fd00::/48")}, config.PodCIDRs)
	assert.True(t, config.VSphere.Insecure)
	assert.False(t, config.RoutablePods.Insecure)
	assert.Equal(t, "0123", string(config.VSphere.Password))
	assert.Equal(t, "pass word", string(config.RoutablePods.Password))
}

func TestTheEnvironmentWinsOverTheFileAndSaysSo(t *testing.T) {
	environment := map[string]string{"CLUSTER_NAME": "env", "NAMESPACE": "env"}
	config, report := tanzu.Read(text("CLUSTER_NAME: <NAME>\nNAMESPACE: file\nCNI: none\n"),
		tanzu.ReadOptions{Getenv: func(name string) string { return environment[name] }, Set: map[string]string{"NAMESPACE": "set"}})
	assert.Equal(t, []string{"env", "set", "none"}, []string{config.Name, config.Namespace, string(config.CNI)})
	assert.Equal(t, []string{"input.from-environment"}, report.Codes())
}

func TestUnusedVariablesAreAccountedFor(t *testing.T) {
	_, report := tanzu.Read(text("CLUSTER_CIRD: 10.0.0.0/8\nNTP_SERVERS: a\nOS_NAME: ubuntu\nVSPHERE_NETWORK_7: b\nWORKER_SIZE:\n"), tanzu.ReadOptions{})
	assert.Equal(t, []string{"input.misspelled", "input.not-carried", "input.unused"}, report.Codes())
	assert.Contains(t, report[2].Message, "OS_NAME, VSPHERE_NETWORK_7")
}

func TestAPasswordThatYAMLMisreadsIsRefusedAndNotShown(t *testing.T) {
	for _, password := range []string{"*s3cret", "!s3cret", "{s3cret: x}", "<encoded:s3cret!>"} {
		_, report := tanzu.Read(text("VSPHERE_PASSWORD: "+password+"\n"), tanzu.ReadOptions{})
		require.Error(t, report.Err(), password)
		assert.NotContains(t, report.Err().Error(), "s3cret")
	}
}

func TestTwoFilesMayNotDisagree(t *testing.T) {
	_, report := tanzu.Read(append(text("CNI: calico\nNAMESPACE:\n"), joinery.File{Name: "d.yaml", Data: []byte("NAMESPACE: a\nCNI: none\n")}), tanzu.ReadOptions{})
	assert.EqualError(t, report[0], "d.yaml:2: CNI has another value at c.yaml:1; keep the one you mean, and give one cluster's files at a time")
}

func TestAPlaceholderIsReportedOnceWithItsLine(t *testing.T) {
	_, report := renderFiles(text("CLUSTER_NAME: <CLUSTER-NAME>\nKUBERNETES_RELEASE: TKR-VERSION\nCLUSTER_CIDR: PODS-CIDR\nNAMESPACE: ${NAMESPACE}\n"), tanzu.ReadOptions{})
	var lines []string
	for _, finding := range joinery.FindingsOf(report.Err()) {
		assert.Equal(t, "input.placeholder", finding.Code)
		lines = append(lines, finding.Path)
	}
	assert.ElementsMatch(t, []string{"c.yaml:1", "c.yaml:2", "c.yaml:3", "c.yaml:4"}, lines)
}

func TestObjectsAreOrderedAndRespelledAndLoseNothing(t *testing.T) {
	objects, report := tanzu.ReadObjects([]joinery.File{fileAt(t, "testdata/objects.yaml")})
	require.Empty(t, report)
	require.Equal(t, []string{"CalicoConfig", "ClusterBootstrap", "Cluster"}, tkgtest.Kinds(objects))
	assert.Equal(t, map[string]string{"team": "web"}, objects[0].GetLabels())
	assert.Contains(t, tkgtest.YAML(t, objects[1]), "v1.27.5---vmware.1-tkg.1")
	assert.Contains(t, tkgtest.YAML(t, objects[2]), "v1.27.5+vmware.1-tkg.1")
}

func TestAWrongObjectGetsItsLineAndCause(t *testing.T) {
	good := string(fileAt(t, "testdata/objects.yaml").Data)
	for _, c := range []struct{ old, new, code, path string }{
		{"198.48.0.0/12", "198.51.100.0/12", "tanzu.cidr-host-bits", "c.yaml:9"},
		{"192.0.0.0/16", "PODS-CIDR", "input.placeholder", "c.yaml:11"},
		{"best-effort-small", "VM-CLASS", "input.placeholder", "c.yaml:25"},
		{"v1.27.5+vmware", "v1.26.5+vmware", "tanzu.release-differs", "c.yaml:33"},
		{"class: node-pool", "class: tkg-worker-windows", "tanzu.calico-windows", "c.yaml:40"},
		{"vethMTU: 0", "ipv4AutodetectionMethod: eth0", "tanzu.autodetection", "c.yaml:56"},
		{"kind: Cluster\n", "kind: cluster\n", "tanzu.unchecked", "c.yaml:2"},
		{"vethMTU: 0", `ipv6AutodetectionMethod: ""`, "tanzu.newer-schema", "c.yaml:56"},
		{"vethMTU: 0", "vethMTU: auto", "input.wrong-type", "c.yaml:56"},
		{"kind: CalicoConfig\n        name: shop", "kind: CalicoConfig\n        name: other", "tanzu.reference-missing", "c.yaml:45"},
	} {
		_, report := tanzu.ReadObjects(text(strings.Replace(good, c.old, c.new, 1)))
		if assert.Equal(t, []string{c.code}, report.Codes(), c.new) {
			assert.Equal(t, c.path, report[0].Path, c.new)
		}
	}
}

func TestObjectsThatLostTheirIndentationGetTheLineAndCause(t *testing.T) {
	flattened := regexp.MustCompile(`(?m)^  `).ReplaceAllString(string(fileAt(t, "testdata/objects.yaml").Data), "")
	objects, report := tanzu.ReadObjects(text(flattened))
	assert.Nil(t, objects)
	require.Equal(t, []string{"input.unindented", "input.unindented", "input.unindented"}, report.Codes())
	assert.EqualError(t, report[0], "c.yaml:4: this Cluster has lost its indentation, which leaves name, namespace, clusterNetwork, topology at the top level; "+
		"restore the indentation: name belongs under metadata (line 3)")
}

func TestRealConfigurationsAreRenderedOnceTheyHaveANameAndARelease(t *testing.T) {
	for name, wantErrors := range map[string][]string{
		"vmware-tanzu--config_default.yaml": {"tanzu.missing", "tanzu.missing"},
		"vmware-tanzu-labs--ex-config.yaml": {"input.placeholder", "tanzu.missing"},
	} {
		files := []joinery.File{fileAt(t, testenv.ReferenceData(t, "real", "tanzu", name))}
		_, report := renderFiles(files, tanzu.ReadOptions{})
		assert.Equal(t, wantErrors, errorCodes(report), name)

		objects, report := renderFiles(files, overrides(named))
		assert.Equal(t, []string{"AntreaConfig", "ClusterBootstrap"}, tkgtest.Kinds(objects), name)
		assert.Contains(t, report.Codes(), "tanzu.cluster-omitted")
		assert.NotContains(t, report.Codes(), "input.misspelled")
	}
}

const named = "CLUSTER_NAME=shop KUBERNETES_RELEASE=v1.27.5+vmware.1-tkg.1"
