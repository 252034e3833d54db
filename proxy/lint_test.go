package proxy_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/proxy"
)

func completed(t *testing.T, list string, facts proxy.Facts) proxy.Settings {
	t.Helper()
	settings, report := parse(t, proxy.Input{HTTPProxy: "proxy:3128", NoProxy: list}).Complete(facts)
	require.NoError(t, report.Err())
	return settings
}

func assertAllDirect(t *testing.T, settings proxy.Settings, urls ...string) {
	t.Helper()
	for _, url := range urls {
		explanations, report := settings.Explain(url)
		require.Empty(t, report)
		require.Len(t, explanations, 9)
		for _, d := range explanations {
			assert.True(t, d.Direct, "%s to %s: %s", d.Client, url, d.Reason)
		}
	}
}

func TestTheCompleteListNamesTheAPIServerForCurlThatKnowsNoRanges(t *testing.T) {
	explanations, _ := proxy.Input{HTTPProxy: "proxy:3128", NoProxy: "10.0.0.0/8"}.Explain("https://10.10.20.1:6443")
	assert.Equal(t, "direct", routes(explanations)[proxy.ClientGo])
	assert.Equal(t, "proxy", routes(explanations)[proxy.ClientOldCurl])
	assertAllDirect(t, completed(t, "10.0.0.0/8", exampleFacts()), "https://10.10.20.1:6443")
}

func TestContainerdGetsTheClustersRangesSoThatTheCNIReachesTheAPIService(t *testing.T) {
	settings := completed(t, ".corp.example", exampleFacts())
	dropIn, report := settings.SystemdDropIn()
	assert.Empty(t, report)
	assert.Regexp(t, `"NO_PROXY=\.corp\.example,.*,10\.42\.0\.0/16,10\.43\.0\.0/16,`, dropIn)
	assertAllDirect(t, settings, "https://10.43.0.1:443", "https://kubernetes.default.svc", "http://web.shop.svc.cluster.local")
}

func TestCompletionCoversBothFamiliesAndThePresets(t *testing.T) {
	facts := proxy.Facts{
		Cluster: joinery.Cluster{APIServerEndpoints: []string{"https://API.example.com", "[fd00::5]:6443"}, Domain: "k8s.example"},
		Domains: []string{"kkp.example.com"}, Presets: []proxy.Preset{proxy.PresetKKPDualStack, proxy.PresetIBMCloud},
	}
	settings := completed(t, "", facts)
	assert.Subset(t, settings.NoProxy.Entries(), []string{
		"api.example.com", "fd00::5", ".k8s.example", "kkp.example.com", "172.25.0.0/16", "fd01::/48", "10.240.16.0/20", "fd02::/108", "fd02::1", "161.26.0.0/16",
	})
	assertAllDirect(t, settings, "https://eu-de.private.iaas.cloud.ibm.com", "https://private.iam.cloud.ibm.com")
	explanations, _ := settings.Explain("https://iam.cloud.ibm.com")
	assert.Equal(t, "proxy", routes(explanations)[proxy.ClientGo], "public endpoints still need the proxy")
	assert.Equal(t, []string{"proxy.facts-unknown"}, settings.Lint(facts).Codes())
	again, _ := settings.Complete(facts)
	assert.Equal(t, settings, again)

	facts.Cluster.PodCIDRs = []netip.Prefix{netip.MustParsePrefix("10.42.0.0/16")}
	assert.NotContains(t, completed(t, "", facts).NoProxy.Entries(), "172.25.0.0/16", "the cluster's own range replaces the default")
}

func TestBadFactsAreErrors(t *testing.T) {
	for _, facts := range []proxy.Facts{
		{Presets: []proxy.Preset{"aws"}}, {Domains: []string{"a..b"}}, {NodeSubnets: []netip.Prefix{{}}},
		{Cluster: joinery.Cluster{APIServerEndpoints: []string{"https://"}}},
	} {
		_, report := parse(t, proxy.Input{HTTPProxy: "proxy:3128"}).Complete(facts)
		assert.Equal(t, "proxy.bad-fact", report[0].Code)
	}
}

func TestLintJudgesWhatAListCoversAndNotHowItIsSpelled(t *testing.T) {
	const base = "127.0.0.0/8,localhost,::1,local.,kubernetes,.default,svc,169.254.0.0/16,10.10.0.0/16,10.42.0.0/17,10.43.0.0/16,10.43.0.1,"
	for more, want := range map[string][]string{
		"10.42.128.0/17,10.10.20.1":      {},
		"10.42.128.0/18,10.10.20.1":      {"proxy.entry-missing"},
		"10.42.128.0/17":                 {"proxy.api-server-partly-proxied"},
		"10.42.128.0/17,10.10.20.1:6443": {"proxy.api-server-partly-proxied"},
	} {
		assert.Equal(t, want, parse(t, proxy.Input{HTTPProxy: "proxy:3128", NoProxy: base + more}).Lint(exampleFacts()).Codes(), more)
	}
	assert.Empty(t, proxy.Settings{}.Lint(exampleFacts()))
}

func TestItIsAnErrorWhenTheAPIServerWouldGoThroughTheProxy(t *testing.T) {
	facts := exampleFacts()
	facts.Cluster.APIServerEndpoints = []string{"https://api.example.com:6443"}
	for list, fails := range map[string]bool{
		"api.example.com": false, "example.com": false, "*.example.com": false, "api.example.com:6443": false, "*": false,
		".api.example.com": true, "api.example.com:443": true, "ample.com": true, "a.test;api.example.com": true, "api.example.com.": true,
	} {
		report := proxy.Input{HTTPProxy: "proxy:3128", NoProxy: "10.0.0.0/8," + list}.Lint(facts)
		assert.Equal(t, fails, report.HasErrors(), list)
	}
}

func TestLintNamesTheClientsThatMisreadAList(t *testing.T) {
	for list, want := range map[string]string{
		"a.test, b.test":  "apt will not honour b.test",
		"a.test ,b.test":  "wget, apt will not honour a.test",
		"*.a.test,b.test": "curl, curl-before-7.86, curl-from-8.18, wget, apt, python will not honour *.a.test",
		"10.*":            "go, curl, curl-from-8.18 will not honour 10.*",
		"*":               "wget, apt will not honour *",
	} {
		report := proxy.Input{HTTPProxy: "proxy:3128", NoProxy: list}.Lint(exampleFacts())
		assert.Equal(t, "as the list is written, "+want, report[0].Message)
	}
	clean := completed(t, "a.test", exampleFacts()).NoProxy.String()
	assert.NotContains(t, proxy.Input{HTTPProxy: "proxy:3128", NoProxy: clean}.Lint(exampleFacts()).Codes(), "proxy.misread")
}
