package kkp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/proxy"
	"github.com/joinery/joinery/proxy/kkp"
	"github.com/joinery/joinery/test/testenv"
)

func object(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: kubermatic.k8c.io/v1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

func file(text string) joinery.File { return joinery.File{Name: "kkp.yaml", Data: []byte(text)} }

func override(settings string) string {
	return "componentsOverride: {operatingSystemManager: {proxy: {" + settings + "}}}"
}

func resolve(t *testing.T, text string, consumer proxy.Consumer, selection kkp.Selection) (proxy.Resolution, joinery.Report) {
	t.Helper()
	objects, report := kkp.Read([]joinery.File{file(text)})
	require.Empty(t, report)
	return objects.Resolve(consumer, selection)
}

func reference(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(testenv.ReferenceData(t, "real", "kubermatic", "kubermatic--"+name+".yaml"))
	require.NoError(t, err)
	return string(data)
}

func TestKubermaticsFourPublishedExamplesResolveAloneAndTogether(t *testing.T) {
	examples := []string{
		reference(t, "docs-1-kubermaticconfiguration"), reference(t, "docs-2-seed"), reference(t, "docs-3-seed"), reference(t, "docs-4-cluster"),
	}
	list := strings.Split("127.0.0.1,localhost,.local,.local.,kubernetes,.default,.svc,169.254.20.10,172.25.0.0/16,10.240.16.0/20,kkp.example.com", ",")
	withBuiltIn := append([]string{"127.0.0.1/8"}, list...)
	for i, c := range []struct {
		consumer  proxy.Consumer
		selection kkp.Selection
		url       string
		list      []string
		level     proxy.Level
	}{
		{proxy.ForMaster, kkp.Selection{}, "http://server-proxy.local:8080", withBuiltIn, proxy.LevelMaster},
		{proxy.ForSeed, kkp.Selection{}, "http://server-proxy.local:8080", withBuiltIn, proxy.LevelSeed},
		{proxy.ForNode, kkp.Selection{Datacenter: "vsphere-de"}, "http://server-proxy.local:8080", list, proxy.LevelDatacenter},
		{
			proxy.ForNode, kkp.Selection{Datacenter: "vsphere-de", Cluster: "my-user-cluster"},
			"http://proxy.corp.example.com:8080", []string{".internal.corp", "192.168.0.0/16", "localhost"}, proxy.LevelCluster,
		},
	} {
		for _, text := range []string{examples[i], strings.Join(examples, "\n---\n")} {
			got, report := resolve(t, text, c.consumer, c.selection)
			require.NoError(t, report.Err())
			assert.Equal(t, []string{c.url, c.url}, []string{got.HTTPProxy, got.HTTPSProxy})
			assert.ElementsMatch(t, c.list, got.NoProxy)
			assert.Equal(t, map[string]proxy.Level{"httpProxy": c.level, "httpsProxy": c.level, "noProxy": c.level}, got.Sources)
			if c.level == proxy.LevelCluster {
				assert.Contains(t, report.Codes(), "proxy.override-drops-entries")
			} else {
				assert.Contains(t, report.Codes(), "proxy.misread", "apt loses the entries after a space")
			}
		}
	}
}

func platform() string {
	return object("Seed", "europe", `proxySettings: {httpProxy: "http://europe:1"}, datacenters: {hamburg: {node: {httpProxy: "http://hamburg:1"}}, paris: {}}`) +
		object("Seed", "asia", `defaultClusterTemplate: base, datacenters: {tokyo: {node: {httpProxy: "http://tokyo:1"}}}`) +
		object("Seed", "america", `defaultComponentSettings: {operatingSystemManager: {proxy: {httpProxy: "http://defaults:1"}}}, datacenters: {lima: {}}`) +
		object("ClusterTemplate", "base", override(`httpProxy: "http://base:1"`)) +
		object("ClusterTemplate", "gpu", "cloud: {dc: tokyo}, "+override(`httpProxy: "http://gpu:1"`)) +
		object("Cluster", "x1", "humanReadableName: shop, cloud: {dc: hamburg}, "+override(`httpProxy: ""`)) +
		object("Cluster", "x2", "cloud: {dc: tokyo}, "+override(`httpProxy: "http://x2:1"`)) +
		"---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: other}}\n"
}

func TestTheSelectionFindsTheLayers(t *testing.T) {
	for selection, want := range map[kkp.Selection]string{
		{Datacenter: "paris"}: "europe", {Datacenter: "hamburg"}: "hamburg", {Cluster: "x1"}: "hamburg", {Cluster: "shop"}: "hamburg",
		{Datacenter: "tokyo"}: "base", {Template: "gpu"}: "gpu", {Cluster: "gpu"}: "gpu", {Cluster: "x2", Template: "gpu"}: "x2", {Seed: "america"}: "defaults",
	} {
		got, report := resolve(t, platform(), proxy.ForNode, selection)
		assert.NoError(t, report.Err())
		assert.Equal(t, "http://"+want+":1", got.HTTPProxy, selection)
	}
	got, _ := resolve(t, platform(), proxy.ForControlPlane, kkp.Selection{Cluster: "x1"})
	assert.Equal(t, "http://europe:1", got.HTTPProxy)
}

func TestASelectionThatNamesNothingOrTooMuchIsAnError(t *testing.T) {
	for selection, want := range map[kkp.Selection]string{
		{}: "more than one Seed", {Seed: "europe"}: "name one of hamburg, paris", {Datacenter: "hamburk"}: "nearest valid: hamburg",
		{Cluster: "other"}: `no Cluster named "other"`, {Cluster: "x1", Datacenter: "paris"}: `is in "hamburg"`, {Seed: "asia", Datacenter: "paris"}: "no Seed has",
	} {
		_, report := resolve(t, platform(), proxy.ForNode, selection)
		assert.ErrorContains(t, report.Err(), want)
	}
}

func TestSettingsThatKKPWouldNotReadAreReported(t *testing.T) {
	for spec, want := range map[string]string{
		`proxySettings: {httpsProxy: "http://p:1"}`:  "kkp.ignored-field",
		`proxySettings: {noproxy: a.test}`:           "kkp.ignored-field",
		`proxy_settings: {http_proxy: "http://p:1"}`: "kkp.ignored-field",
		`proxySettings: {noProxy: [a.test, b.test]}`: "kkp.list-not-text",
		`proxySettings: "http://p:1"`:                "kkp.wrong-type",
		`proxySettings: {httpProxy: {host: p}}`:      "kkp.wrong-type",
		`proxySettings: {httpProxy: "ftp://p:1"}`:    "proxy.bad-url",
		`proxySettings: {noProxy: 10.0.0.0/33}`:      "proxy.bad-entry",
	} {
		_, report := resolve(t, object("Seed", "s", spec), proxy.ForSeed, kkp.Selection{})
		require.NotEmpty(t, report, spec)
		assert.Equal(t, want, report[0].Code, spec)
		assert.Contains(t, report[0].Path, "Seed/s spec.proxy")
	}
	twice := object("Seed", "s", `proxySettings: {httpProxy: "a:1"}`) + object("Seed", "s", `proxySettings: {httpProxy: "b:1"}`)
	_, report := resolve(t, twice, proxy.ForSeed, kkp.Selection{})
	assert.Equal(t, []string{"kkp.conflict"}, report.Codes())
}

func TestAListThatLeavesOutTheClustersOwnNetworksIsAWarning(t *testing.T) {
	cluster := object("Cluster", "c", "clusterNetwork: {pods: {cidrBlocks: [10.42.0.0/16]}}, "+override(`httpProxy: "p:1"`))
	_, report := resolve(t, cluster, proxy.ForNode, kkp.Selection{})
	require.Equal(t, []string{"kkp.partial-input", "proxy.entry-missing"}, report.Codes())
	assert.Equal(t, "add 10.42.0.0/16", report[1].Fix)
}
