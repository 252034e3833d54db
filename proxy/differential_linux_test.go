package proxy_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/proxy"
)

func TestExplainAgreesWithTheRealClients(t *testing.T) {
	if !inSandbox(t, clientPrograms()...) {
		return
	}
	pairs := generatePairs(t, "http://"+sandboxProxy)
	var requests []request
	for _, p := range pairs {
		requests = append(requests, request{p.environment(), p.url})
	}
	for _, client := range realClients(t) {
		t.Run(client.version, func(t *testing.T) {
			t.Parallel()
			compare(t, client.dialect, pairs, client.fetch(t, requests))
		})
	}
}

func TestPasswordReachesTheProxyIntactFromEveryClient(t *testing.T) {
	if !inSandbox(t, clientPrograms()...) {
		return
	}
	settings := withAwkwardCredentials(t, proxy.Input{HTTPProxy: sandboxProxy})
	file, _ := settings.EnvironmentFile()
	env := strings.Split(strings.TrimSpace(runWith(t, nil, "sh", "-c", `set -a; . "$0"; env`, writeFile(t, "environment", file))), "\n")
	requests := []request{{env, "http://corp.test/x"}, {env, "https://corp.test/x"}}
	want := "proxy " + awkwardUser + ":" + awkwardPassword
	for _, client := range realClients(t) {
		assert.Equal(t, []string{want, want}, client.fetch(t, requests), client.version)
	}
}

func TestAptObeysItsFileWithNoEnvironment(t *testing.T) {
	if !inSandbox(t, "apt-get") {
		return
	}
	settings := withAwkwardCredentials(t, proxy.Input{HTTPProxy: sandboxProxy, NoProxy: "corp.test,10.1.2.0/30"})
	conf, report := settings.AptConf()
	assert.Equal(t, []string{"proxy.inexpressible"}, report.Codes())
	proxied := "proxy " + awkwardUser + ":" + awkwardPassword
	for url, want := range map[string]string{
		"http://corp.test/x": "direct", "https://corp.test/x": "direct", "http://10.1.2.3/x": "direct", "http://localhost/x": "direct",
		"http://a.corp.test/x": proxied, "https://notcorp.test/x": proxied, "http://10.1.2.30/x": proxied,
	} {
		assert.Equal(t, want, fetchWithApt(t, request{URL: url}, conf), url)
	}
	assert.Equal(t, "direct", fetchWithApt(t, request{environmentOf(settings), "http://a.corp.test/x"}, conf), "the environment adds domains")

	settings.HTTPS = proxy.URL{}
	conf, _ = settings.AptConf()
	assert.Equal(t, "direct", fetchWithApt(t, request{URL: "https://notcorp.test/x"}, conf), "https does not inherit the proxy for http")
}

func TestDNFTakesTheProxyFromItsFileAndTheListFromTheEnvironment(t *testing.T) {
	if !inSandbox(t, "dnf") {
		return
	}
	settings := withAwkwardCredentials(t, proxy.Input{HTTPProxy: sandboxProxy, NoProxy: "corp.test"})
	conf, _ := settings.DNFConf()
	args := []string{"--config", writeFile(t, "dnf.conf", conf), "--installroot", t.TempDir(), "--releasever=1", "--noplugins", "--setopt=reposdir=" + t.TempDir()}
	for i, host := range []string{"a.corp.test", "notcorp.test"} {
		args = append(args, fmt.Sprintf("--repofrompath=r%d,http://%s/private/", i, host), fmt.Sprintf("--setopt=r%d.skip_if_unavailable=1", i))
	}
	cmd := exec.CommandContext(t.Context(), "dnf", append(args, "makecache")...)
	cmd.Env = []string{"no_proxy=" + settings.NoProxy.String()}
	out, _ := cmd.CombinedOutput() // Neither host is a real repository.
	require.Contains(t, string(out), "r0")

	answer, _ := proxyAnswers.Load("notcorp.test")
	assert.Equal(t, "proxy "+awkwardUser+":"+awkwardPassword, answer, "%s", out)
	_, proxied := proxyAnswers.Load("a.corp.test")
	assert.False(t, proxied)
}
