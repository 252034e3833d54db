package proxy_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/proxy"
)

func TestListsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "",
		" a.test, b.test ,,c.test, ":          "a.test,b.test,c.test",
		"a.test b.test;c.test|d.test\te.test": "a.test,b.test,c.test,d.test,e.test",
		"\ufeffa.test\r\nb.test\r\n":          "a.test,b.test",
		"---\n# ann@corp.test\n- a.test # the mirror\n- '*.b.test'\n-\n  - \"[::1]\"": "a.test,.b.test,::1",
		`["a.test", "[fd00::1]"]`:                     "a.test,fd00::1",
		"[a.test, b.test]":                            "a.test,b.test",
		"[::1],[FD00:0::2]":                           "::1,fd00::2",
		"[fd00::1]:8443,A.test:080,10.0.0.1:6443":     "[fd00::1]:8443,a.test:80,10.0.0.1:6443",
		"corp.test.,.local,.local.":                   "corp.test,corp.test.,.local,.local.",
		"127.0.0.1/8,10.0.0.7/32,[fd00::7]/64":        "127.0.0.0/8,10.0.0.7,fd00::/64",
		"b.test,*.a.test,B.TEST,.a.test,b.test":       "b.test,.a.test",
		"10.*,192.168.*.*,172.16.1.*":                 "10.0.0.0/8,192.168.0.0/16,172.16.1.0/24",
		"bücher.example,my_host,::ffff:10.0.0.1":      "xn--bcher-kva.example,my_host,10.0.0.1",
		"*,<LOCAL>,build*,*-dev.test,*mirror*,3m.com": "*,<local>,build*,*-dev.test,*mirror*,3m.com",
	} {
		list, report := proxy.ParseList(text)
		assert.Empty(t, report, text)
		assert.Equal(t, want, list.String(), text)
	}
}

func TestAnEntryThatNoClientUnderstandsIsAnErrorThatNamesIt(t *testing.T) {
	for _, entry := range []string{
		"10.0.0.0/33", "10.0.0.256", "10.0.0", "010.0.0.1", "10.0.0.1-10.0.0.9", "10.0.0.1-9", "10.0.0.0/255.0.0.0", "300.*", "10.*.0.1", "10.0.0.*.*",
		"https://a.test", "a.test/path", "a.*.test", "**", "*.", ".", "a..test", "a.test:0", "a.test:70000", "a.test:", ":80",
		"[a.test]", "[::1", "[::1]80", "fe80::1%eth0", "$(id)", "${DOMAIN}", "NO_PROXY=a.test", strings.Repeat("a", 64),
	} {
		list, report := proxy.ParseList("first.test," + entry + ",last.test")
		if assert.Equal(t, []string{"proxy.bad-entry"}, report.Codes(), entry) {
			assert.Contains(t, report[0].Message, entry)
		}
		assert.Equal(t, "first.test,last.test", list.String())
	}
}

func TestProxyURLsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{ //nolint:gosec // Made-up passwords.
		"proxy.test:3128":               "http://proxy.test:3128",
		` "HTTP://Proxy.Test:3128/" `:   "http://proxy.test:3128",
		"proxy.test":                    "http://proxy.test:80",
		"https://10.0.0.1":              "https://10.0.0.1:443",
		"socks5h://[FD00::1]":           "socks5h://[fd00::1]:1080",
		`corp\ann:p@s/s #1%@proxy:3128`: "http://corp%5Cann:p%40s%2Fs%20%231%25@proxy:3128",
		"http://ann:p%40ss+@proxy:3128": "http://ann:p%40ss%2B@proxy:3128",
		"http://token@proxy:3128":       "http://token@proxy:3128",
	} {
		u, err := proxy.ParseURL(text)
		assert.NoError(t, err)
		assert.Equal(t, want, u.Reveal())
	}
}

func TestAnUnusableURLIsAnErrorThatNamesItButNotItsPassword(t *testing.T) {
	for text, shown := range map[string]string{
		"ftp://proxy:21": "", "http://": "", "http://proxy:99999": "", "http://proxy:abc": "", "http://pro xy": "", "fd00::1": "",
		"http://wpad/proxy.pac": "", "http//proxy:3128": "", "http://http://proxy": "", "://proxy": "",
		"http://ann:s3cr3t@proxy:0":     "http://xxxxx@proxy:0",
		"http:/ann:s3cr3t@proxy":        "xxxxx@proxy",
		"http://ann:s3cr3t%40proxy":     "http://xxxxx%40proxy",
		"http://:s3cr3t@proxy":          "http://xxxxx@proxy",
		"http://ann:s3cr3t%0Aa=b@proxy": "http://xxxxx@proxy",
	} {
		_, report := proxy.Parse(proxy.Input{HTTPSProxy: text})
		require.Equal(t, []string{"proxy.bad-url"}, report.Codes(), text)
		assert.Equal(t, "httpsProxy", report[0].Path)
		if shown == "" {
			shown = text
		}
		assert.Contains(t, report[0].Message, `"`+shown+`"`)
		assert.NotContains(t, report[0].Error(), "s3cr3t")
	}
}

func TestAProxyURLPastedIntoTheListShowsNoPartOfItsPassword(t *testing.T) {
	input := proxy.Input{HTTPProxy: "proxy:3128", NoProxy: "http://ann:s3cr3t s3cr3t! s3cr3t;s3cr3t@proxy:3128,b.test"}
	settings, report := proxy.Parse(input)
	assert.Equal(t, []string{"proxy.bad-entry"}, report.Codes())
	explanations, _ := input.Explain("http://s3cr3t")
	assert.NotContains(t, fmt.Sprint(settings, report, explanations, input.Lint(proxy.Facts{})), "s3cr3t")
}

func TestPrintingSettingsNeverShowsThePassword(t *testing.T) {
	settings := withAwkwardCredentials(t, proxy.Input{HTTPProxy: "proxy:3128"})
	holder := struct{ unexported proxy.Settings }{settings}
	var all strings.Builder
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&all, verb+verb+verb+verb, settings, &settings, settings.HTTP, holder)
	}
	require.NoError(t, json.NewEncoder(&all).Encode(settings))
	slog.New(slog.NewTextHandler(&all, nil)).Info("", "settings", settings, "holder", holder)
	assert.NotContains(t, all.String(), "s3cr3t")
	assert.Contains(t, all.String(), `{"httpProxy":"http://corp%5Cann:xxxxx@proxy:3128"`)
	assert.Equal(t, "http://xxxxx@proxy:80", parse(t, proxy.Input{HTTPProxy: "s3cr3t@proxy"}).HTTP.String())
}

func TestCredentialsFromASecretAreTakenLiterally(t *testing.T) {
	before := parse(t, proxy.Input{HTTPSProxy: "old:old@proxy:3128"})
	after, report := before.WithCredentials("ann\n", "p%40ss\n")
	assert.Empty(t, report)
	assert.Equal(t, "http://ann:p%2540ss@proxy:3128", after.HTTPS.Reveal())
	assert.True(t, after.HTTP.IsZero())

	for _, bad := range [][2]string{{"", "s3cr3t"}, {"ann:s3cr3t", ""}, {"ann", "s3cr3t\nmore"}} {
		after, report = before.WithCredentials(bad[0], bad[1])
		assert.Equal(t, []string{"proxy.bad-credentials"}, report.Codes())
		assert.NotContains(t, fmt.Sprint(report), "s3cr3t")
		assert.Equal(t, before, after)
	}
}

func FuzzParseList(f *testing.F) {
	for _, seed := range []string{"a.test, *.b.test.;10.0.0.1/8", "- '[::1]:80'\n- x* # y", `["<local>","10.*"]`, "[::1],[::2]", "u:p@h", "ü.de:1", "::ffff:1.2.3.4/126", "*", "a.* *a.", "*a.."} {
		f.Add(seed)
	}
	inert := regexp.MustCompile(`^[a-z0-9_.:/*<>\[\],-]*$`)
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := proxy.ParseList(text)
		if len(list.String()) > 128<<10 {
			t.Skip("the canonical spelling can be the longer one")
		}
		require.Regexp(t, inert, list.String(), "renderers rely on entries needing no escapes")
		again, report := proxy.ParseList(list.String())
		require.Empty(t, report)
		require.Equal(t, list.Entries(), again.Entries())

		input := proxy.Input{HTTPProxy: "proxy:3128", NoProxy: text}
		input.Lint(exampleFacts())
		settings, _ := proxy.Parse(input)
		for _, render := range renderers() {
			_, report := render(settings)
			require.NoError(t, report.Err())
		}
		settings, _ = settings.Complete(exampleFacts())
		require.Empty(t, settings.Lint(exampleFacts()))
	})
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"proxy", "https://a:b%zz@c@[::1]:1/", "'u:p w@h'", "socks5://%41@h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := proxy.ParseURL(text)
		if err != nil {
			return
		}
		require.Regexp(t, `^[\w.~%:/@\[\]-]*$`, u.Reveal())
		_, err = url.Parse(u.Reveal())
		require.NoError(t, err)
		again, err := proxy.ParseURL(u.Reveal())
		require.NoError(t, err)
		require.Equal(t, u, again)
	})
}

func TestAListMayFillAVariableButNotPassIt(t *testing.T) {
	full := strings.Repeat("a.test, ", 128<<10/8)
	list, report := proxy.ParseList(full)
	assert.Empty(t, report)
	assert.Equal(t, "a.test", list.String())

	explanations, report := proxy.Input{HTTPProxy: "p:1", NoProxy: full + "b"}.Explain("https://a.test")
	assert.Equal(t, []string{"proxy.list-too-long"}, report.Codes())
	assert.Empty(t, explanations)
}

// The usual size is 100 entries.
func BenchmarkNoProxySize(b *testing.B) {
	for _, scale := range []int{1, 10} {
		var text strings.Builder
		for i := range 25 * scale {
			fmt.Fprintf(&text, "host%d.example.com:443, *.team%[1]d.example, 10.%[1]d.0.0/16 # a range\nfd00::%[1]d,", i)
		}
		b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
			for b.Loop() {
				list, _ := proxy.ParseList(text.String())
				require.Len(b, list.Entries(), 100*scale)
			}
		})
	}
}
