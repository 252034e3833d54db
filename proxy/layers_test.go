package proxy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/proxy"
)

func layer(url, list string) proxy.Layer {
	return proxy.Layer{Input: proxy.Input{HTTPProxy: url, NoProxy: list}}
}

func TestNodesTakeEachFieldFromTheFirstLayerThatSetsIt(t *testing.T) {
	levels := []proxy.Level{proxy.LevelCluster, proxy.LevelTemplate, proxy.LevelDatacenter, proxy.LevelSeed}
	for urlAt := range levels {
		for listAt := range levels {
			set := make([]proxy.Layer, len(levels))
			for i, level := range levels {
				if i >= urlAt {
					set[i].HTTPProxy = fmt.Sprintf("http://%s:3128", level)
				}
				if i >= listAt {
					set[i].NoProxy = fmt.Sprintf("%s.test", level)
				}
			}
			layers := proxy.Layers{Cluster: set[0], Templates: set[1:2], Datacenter: set[2], Seed: set[3], Master: layer("master:1", "master.test")}
			got, _ := layers.Resolve(proxy.ForNode)
			assert.Equal(t, set[urlAt].HTTPProxy, got.HTTPSProxy)
			assert.Equal(t, []string{set[listAt].NoProxy}, got.NoProxy)
			assert.Equal(t, map[string]proxy.Level{"httpProxy": levels[urlAt], "httpsProxy": levels[urlAt], "noProxy": levels[listAt]}, got.Sources)
		}
	}
}

func TestNodeSettingsNeverReachAnotherConsumer(t *testing.T) {
	node := layer("node:3128", "node.test")
	layers := proxy.Layers{Datacenter: node, Templates: []proxy.Layer{node}, Cluster: node, InternalAPIServer: "apiserver.cluster-x.svc"}
	for _, consumer := range []proxy.Consumer{proxy.ForMaster, proxy.ForSeed, proxy.ForControlPlane} {
		got, report := layers.Resolve(consumer)
		assert.Empty(t, report)
		assert.Equal(t, []string{}, got.NoProxy)
		assert.False(t, got.Settings.Enabled())
	}
	layers.Seed = layer("http://seed:3128", "seed.test")
	got, _ := layers.Resolve(proxy.ForControlPlane)
	assert.Equal(t, "http://seed:3128", got.HTTPSProxy)
	assert.Equal(t, []string{"apiserver.cluster-x.svc", "seed.test"}, got.NoProxy)
}

func TestTheMasterSetsOnlyTheProxiesThatItIsGivenAndFeedsNoOtherLayer(t *testing.T) {
	layers := proxy.Layers{Master: layer("http://master:3128", "")}
	got, _ := layers.Resolve(proxy.ForMaster)
	assert.Empty(t, got.HTTPSProxy)
	assert.Equal(t, []string{"127.0.0.1/8", "localhost", ".local", ".local.", "kubernetes", ".default", ".svc"}, got.NoProxy)
	assert.Equal(t, map[string]proxy.Level{"httpProxy": proxy.LevelMaster, "noProxy": proxy.LevelDefault}, got.Sources)
	for _, consumer := range []proxy.Consumer{proxy.ForSeed, proxy.ForNode} {
		got, _ = layers.Resolve(consumer)
		assert.Empty(t, got.Sources)
	}
	got, _ = proxy.Layers{Master: layer("", "a.test")}.Resolve(proxy.ForMaster)
	assert.Empty(t, got.NoProxy, "a list without a proxy sets nothing")
}

func TestAnOverrideThatDropsEntriesIsAWarning(t *testing.T) {
	layers := proxy.Layers{Seed: layer("seed:3128", ".svc,10.1.0.0/16,git.corp.test"), Cluster: layer("", "10.0.0.0/8,corp.test")}
	_, report := layers.Resolve(proxy.ForNode)
	require.Equal(t, []string{"proxy.override-drops-entries"}, report.Codes())
	assert.Equal(t, "the cluster list replaces the seed list, so nodes lose .svc", report[0].Message)
	assert.False(t, report.HasErrors())

	layers.Cluster.NoProxy += ",.svc"
	_, report = layers.Resolve(proxy.ForNode)
	assert.Empty(t, report)

	got, report := proxy.Layers{Seed: layer("seed:3128", "")}.Resolve(proxy.ForNode)
	assert.Empty(t, report)
	assert.Equal(t, []string{".svc", ".cluster.local", "localhost", "127.0.0.1"}, got.NoProxy)
}

func TestAResolutionHidesThePasswordAndWarnsOfOneThatKKPWouldDamage(t *testing.T) {
	got, report := proxy.Layers{Seed: layer("http://ann:s3cr3t$x@seed:3128", "")}.Resolve(proxy.ForNode)
	assert.Equal(t, []string{"proxy.misread"}, report.Codes())
	assert.NotContains(t, fmt.Sprintf("%+v", got)+report[0].Error(), "s3cr3t")
	assert.Equal(t, "http://ann:s3cr3t%24x@seed:3128", got.Settings.HTTP.Reveal())
}
