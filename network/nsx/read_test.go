package nsx_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/network/nsx"
	"github.com/joinery/joinery/test/testenv"
)

func read(text string) (nsx.Input, joinery.Report) {
	return nsx.Read([]joinery.File{{Name: "in.yaml", Data: []byte(text)}}, nsx.ReadOptions{})
}

func readFile(t *testing.T, path string) (nsx.Input, joinery.Report) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return read(string(data))
}

func TestInternalAddressesGoFirstAndOnlyPodsWithTheirOwnAddressAreKept(t *testing.T) {
	input, report := readFile(t, "testdata/shop.yaml")
	require.Empty(t, report)
	assert.Equal(t, addresses("195.115.4.10", "195.115.4.110"), input.Cluster.Nodes[0].Addresses)
	assert.Equal(t, []nsx.Pod{{Namespace: "default", Name: "web", Node: "shop-md-0-9fj4d", IPs: addresses("100.96.1.5")}}, input.Cluster.Pods)
}

func TestRealFilesAreRead(t *testing.T) {
	input, report := readFile(t, testenv.ReferenceData(t, "cluster", "kubeadm-dual-stack.yaml"))
	require.Empty(t, report)
	assert.Equal(t, "[{worker-1 114c0267-d6c6-4699-b9dd-4e77e4322b5d [172.17.1.0/24 fd00:17:0:1::/64] [10.243.65.11]}]", fmt.Sprint(input.Cluster.Nodes))

	input, report = readFile(t, testenv.ReferenceData(t, "real", "tanzu", "vmware-tanzu-labs--ex-config.yaml"))
	assert.NoError(t, report.Err())
	assert.Equal(t, "<CLUSTER-NAME>[100.96.0.0/11]", fmt.Sprint(input.Cluster.Name, input.Cluster.PodCIDRs))

	_, report = readFile(t, testenv.ReferenceData(t, "real", "tanzu", "vmware-tanzu--config_default.yaml"))
	assert.NoError(t, report.Err())
	assert.Contains(t, report.Codes(), "nsx.routing-disabled")
	assert.NotContains(t, report.Codes(), "nsx.variable-unknown")
}

func TestOptionsMarshalWithoutTheirSecrets(t *testing.T) {
	text, err := json.Marshal(nsx.Input{Options: nsx.Options{Username: "ann", Password: "hunter2", VMCToken: "hunter2", ClientKey: []byte("key")}})
	require.NoError(t, err)
	assert.Contains(t, string(text), "ann")
	assert.NotRegexp(t, "hunter2|ClientKey", string(text))
}

func TestPasswordsStayAsTyped(t *testing.T) {
	for _, password := range []string{"0123", "1e3", "true", "VMware1!", "2026-01-01"} {
		input, report := read("NSXT_PASSWORD: " + password)
		assert.Empty(t, report)
		assert.Equal(t, password, input.Options.Password)
	}
}

func TestMistakesInFilesAreNamedByLine(t *testing.T) {
	const node = "kind: Node\nmetadata: {name: a}\n"
	for text, want := range map[string]string{ //nolint:gosec // Made-up passwords.
		"\nCLUSTER_CIDR: 100.96.0.0":                        `in.yaml:2: "100.96.0.0" is not a range`,
		"NSXT_PASWORD: hunter2":                             "in.yaml:1: NSXT_PASWORD is not a variable, and is ignored; nearest valid: NSXT_PASSWORD",
		"NSXT_PASSWORD: !hunter2":                           "in.yaml:1: NSXT_PASSWORD is not plain text",
		"NSXT_PASSWORD: hunter2\n---\nNSXT_PASSWORD: other": "in.yaml:3: NSXT_PASSWORD has another value at in.yaml:1",
		"kind: node":                                          "write Node",
		"kind: list\nitems: [{kind: Node}]":                   "write List",
		"NSXT_REMOTE_AUTH: maybe":                             "neither true nor false",
		"NSXT_ALLOW_UNVERIFIED_SSL: 'true'":                   "is not verified",
		"NSXT_CLIENT_CERT_KEY_DATA: ./hunter2.key":            "neither PEM nor base64",
		"kind: Secret\nmetadata: {name: other}":               "no Secret that was given is kube-system/cloud-provider-vsphere-nsxt-credentials",
		node + "---\n" + node + "spec: {podCIDR: 10.0.0.0/8}": "in.yaml:4: Node a is given twice",
		node + "status:\n  addresses: [{type: InternalIP}]":   `in.yaml:4: "" is not an IP address`,
	} {
		_, report := read(text)
		require.Len(t, report, 1, text)
		assert.Contains(t, report[0].Error(), want)
		assert.NotContains(t, report[0].Error(), "hunter2")
	}
}
