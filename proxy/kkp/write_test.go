package kkp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/proxy"
	"github.com/joinery/joinery/proxy/kkp"
)

const seedHead = "apiVersion: kubermatic.k8c.io/v1\nkind: Seed\nmetadata:\n    name: s\n"

func settings(t *testing.T, url, list string) proxy.Settings {
	t.Helper()
	s, report := proxy.Parse(proxy.Input{HTTPProxy: url, NoProxy: list})
	require.Empty(t, report)
	return s
}

func TestWriteChangesOnlyTheTextOfTheFields(t *testing.T) {
	const added = "  proxySettings:\n    noProxy: \"new\"\n"
	for before, after := range map[string]string{
		"":                                       "spec:\n" + added,
		"spec: # later\n":                        "spec: # later\n" + added,
		"spec: {}\n":                             "spec:\n" + added,
		"spec:\n  proxySettings: null\n":         "spec:\n" + added,
		"spec:\n  a: |\n    # text\n\n# end\n":   "spec:\n  a: |\n    # text\n" + added + "\n# end\n",
		"spec:\n  a:\n  - b\n# c\n  - d\ne: 1\n": "spec:\n  a:\n  - b\n# c\n  - d\n" + added + "e: 1\n",
		"spec:\n  a: 1\n---\nb:   2\n":           "spec:\n  a: 1\n" + added + "---\nb:   2\n",

		"spec:\n proxySettings:\n  noProxy: old  # why\n":             "spec:\n proxySettings:\n  noProxy: \"new\"  # why\n",
		"spec:\n proxySettings:\n  'noProxy': 'it''s\n   old'\n":      "spec:\n proxySettings:\n  'noProxy': \"new\"\n",
		"spec:\n proxySettings:\n  noProxy: >-\n   a,\n   b\n a: 1":   "spec:\n proxySettings:\n  noProxy: \"new\"\n a: 1",
		"spec:\n proxySettings:\n  noProxy:\n  - a\n  - b\n a: 1\n":   "spec:\n proxySettings:\n  noProxy: \"new\"\n a: 1\n",
		"spec:\n proxySettings:\n  noProxy:\n  httpProxy: p:1\n":      "spec:\n proxySettings:\n  noProxy: \"new\"\n  httpProxy: \"\"\n",
		"spec: {ort: Köln, proxySettings: {noProxy: [a, ']']}} # é\n": "spec: {ort: Köln, proxySettings: {noProxy: \"new\"}} # é\n",
		"spec: {proxySettings: {noProxy: new}}\n":                     "spec: {proxySettings: {noProxy: new}}\n",
		"a: &a {noProxy: old}\nspec:\n  proxySettings: *a\n":          "a: &a {noProxy: old}\nspec:\n" + added,
		"a: &a {proxySettings: {noProxy: old}}\nspec:\n  <<: *a\n":    "a: &a {proxySettings: {noProxy: old}}\nspec:\n  <<: *a\n  proxySettings: {noProxy: \"new\"}\n",
	} {
		for _, save := range []func(string) string{
			func(text string) string { return text },
			func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		} {
			got, report := kkp.Write(file(save(seedHead+before)), settings(t, "", "new"), "", kkp.Selection{})
			assert.Empty(t, report, before)
			assert.Equal(t, save(seedHead+after), got)
		}
	}
}

func TestWriteKeepsJSONAsJSON(t *testing.T) {
	const list = "{\"kind\": \"List\", \"items\": [{\"kind\": \"Secret\"}, {\n\t\"apiVersion\": \"kubermatic.k8c.io/v1\", \"kind\": \"Seed\",\n\t\"spec\": {\n%s\t\t\"n\": 1.50\n\t}\n}]}\n"
	got, report := kkp.Write(file(fmt.Sprintf(list, "")), settings(t, "", "new"), proxy.LevelSeed, kkp.Selection{})
	assert.Empty(t, report)
	assert.Equal(t, fmt.Sprintf(list, "\t\t\"proxySettings\": {\"noProxy\":\"new\"},\n"), got) //nolint:testifylint // The layout is what is tested.
}

func TestWriteRefusesWhatWouldLoseOrChangeOtherData(t *testing.T) {
	for spec, want := range map[string]string{
		"spec:\n  proxySettings: &p\n    noProxy: old\n  other: *p\n": "kkp.cannot-edit",
		"spec:\n  proxySettings: [a]\n":                               "kkp.cannot-edit",
		"spec: [":                                                     "input.syntax",
		object("Cluster", "c", ""):                                    "kkp.ambiguous",
	} {
		got, report := kkp.Write(file(seedHead+spec), settings(t, "", "new"), "", kkp.Selection{})
		assert.Empty(t, got)
		assert.Equal(t, []string{want}, report.Codes(), spec)
	}
}

func TestWhatIsWrittenAtEachLevelResolvesFromIt(t *testing.T) {
	s, _ := settings(t, "proxy:3128", "corp.test").WithCredentials("ann", `s3cr3t $x "%`)
	for level, c := range map[proxy.Level]struct {
		consumer  proxy.Consumer
		selection kkp.Selection
	}{
		proxy.LevelMaster:     {proxy.ForMaster, kkp.Selection{}},
		proxy.LevelSeed:       {proxy.ForSeed, kkp.Selection{Seed: "asia"}},
		proxy.LevelDatacenter: {proxy.ForNode, kkp.Selection{Datacenter: "paris"}},
		proxy.LevelTemplate:   {proxy.ForNode, kkp.Selection{Template: "gpu"}},
		proxy.LevelCluster:    {proxy.ForNode, kkp.Selection{Cluster: "x1"}},
	} {
		edited, report := kkp.Write(file(platform()+object("KubermaticConfiguration", "k", "")), s, level, c.selection)
		assert.Contains(t, report.Codes(), "kkp.password-exposed")
		assert.NotContains(t, fmt.Sprint(report), "s3cr3t")
		fresh, _ := kkp.Manifest(s, level, c.selection)
		for _, text := range []string{edited, fresh} {
			got, report := resolve(t, text, c.consumer, c.selection)
			assert.NoError(t, report.Err())
			assert.NotContains(t, report.Codes(), "proxy.misread")
			assert.Equal(t, s.HTTPS, got.Settings.HTTPS)
			assert.Equal(t, level, got.Sources["noProxy"])
		}
	}
}

func TestSmallRangesAreWrittenOutForTheNodesOtherClients(t *testing.T) {
	got, _ := kkp.Manifest(settings(t, "p:1", "10.0.0.0/31 <local>"), proxy.LevelSeed, kkp.Selection{})
	assert.Contains(t, got, `noProxy: "10.0.0.0/31,10.0.0.0,10.0.0.1"`)
}

func TestWritingAnOverrideWarnsOfWhatItDrops(t *testing.T) {
	_, report := kkp.Write(file(platform()), settings(t, "", "corp.test"), "", kkp.Selection{Cluster: "x1"})
	assert.Equal(t, []string{"proxy.override-drops-entries"}, report.Codes())
}

func TestWritingIntoRealManifestsChangesOnlyTheirProxyLines(t *testing.T) {
	for name, consumer := range map[string]proxy.Consumer{
		"zz_generated.seed.ce": proxy.ForSeed, "11_seed-cluster": proxy.ForSeed, "zz_generated.kubermaticConfiguration.ce": proxy.ForMaster,
	} {
		before := reference(t, name)
		after, report := kkp.Write(file(before), settings(t, "p:1", "new"), "", kkp.Selection{})
		assert.Empty(t, report)
		assert.Equal(t, before, strings.NewReplacer(`"http://p:1"`, `""`, `"new"`, `""`).Replace(after))
		got, _ := resolve(t, after, consumer, kkp.Selection{})
		assert.Equal(t, "http://p:1", got.HTTPProxy)
	}
}

func FuzzWrite(f *testing.F) {
	for _, spec := range []string{"spec:\n  proxySettings:\n    noProxy: 'a' # b\n", "a: &a {b: [c]}\nspec:\n  <<: *a\n", "spec: {proxySettings: }"} {
		f.Add(seedHead + spec)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := settings(t, "p:1", "new")
		once, report := kkp.Write(file(text), s, proxy.LevelSeed, kkp.Selection{})
		if report.HasErrors() {
			require.Empty(t, once)
			return
		}
		objects, _ := kkp.Read([]joinery.File{file(once)})
		got, report := objects.Resolve(proxy.ForSeed, kkp.Selection{})
		require.NoError(t, report.Err())
		require.Equal(t, s.HTTP, got.Settings.HTTP)
	})
}
