package proxy_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/proxy"
)

func TestExplainSaysWhy(t *testing.T) {
	for _, c := range []struct {
		list, url string
		client    proxy.Client
		direct    bool
		reason    string
	}{
		{"", "http://localhost", proxy.ClientGo, true, "loopback"},
		{"", "http://localhost", proxy.ClientCurl, false, "no entry matches"},
		{"corp.test", "http://notcorp.test", proxy.ClientApt, true, "looser comparison"},
		{"a.test, corp.test", "http://corp.test", proxy.ClientApt, false, "does not split the list there"},
		{".corp.test", "http://corp.test", proxy.ClientGo, false, "not the domain itself"},
		{"*.corp.test", "http://a.corp.test", proxy.ClientWget, false, "takes no *"},
		{"corp.test:80", "https://corp.test", proxy.ClientGo, false, "another port"},
		{"corp.test:80", "http://corp.test", proxy.ClientCurl, false, "with a port"},
		{"corp.test", "http://corp.test.", proxy.ClientGo, false, "ends in a dot"},
		{"10.0.0.0/8", "http://10.0.0.1", proxy.ClientOldCurl, false, "ranges"},
		{"10.0.0.0/8;a.test", "http://10.0.0.1", proxy.ClientCurl, true, "looser comparison"},
		{"10.0.0.0/8;a.test", "http://10.0.0.1", proxy.ClientNewCurl, false, "does not split the list there"},
		{"fd00::1", "http://[fd00::1]", proxy.ClientPython, false, "spelled another way"},
		{".corp.test", "http://a.corp.test", proxy.ClientJava, false, "needs *.corp.test"},
		{"<local>", "http://intranet", proxy.ClientWindows, true, `"<local>" matches`},
		{"<local>", "http://intranet.test", proxy.ClientWindows, false, "no entry matches"},
	} {
		explanations, report := proxy.Input{HTTPProxy: "proxy:3128", NoProxy: c.list}.Explain(c.url)
		require.Empty(t, report)
		d := explanations[slices.IndexFunc(explanations, func(d proxy.Explanation) bool { return d.Client == c.client })]
		assert.Equal(t, c.direct, d.Direct, c)
		assert.Contains(t, d.Reason, c.reason, c)
	}
}

func TestExplainRefusesWhatIsNotOneURL(t *testing.T) {
	for _, url := range []string{"", "corp.test", "ftp://corp.test", "http://", "http://*.corp.test", "http://ann:s3cr3t@corp.test:0"} {
		explanations, report := proxy.Input{HTTPProxy: "proxy:3128"}.Explain(url)
		assert.Nil(t, explanations)
		require.Equal(t, []string{"proxy.bad-target"}, report.Codes(), url)
		assert.NotContains(t, report[0].Message, "s3cr3t")
	}
}
