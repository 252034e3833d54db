package proxy_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/proxy"
)

func sandboxHosts() []string {
	return []string{
		"corp.test", "a.corp.test", "b.a.corp.test", "notcorp.test", "corp.test.", "a.corp.test.", "kubernetes", "localhost",
		"10.1.2.3", "10.1.2.30", "110.1.2.3", "192.168.7.9", "127.0.0.1", "fd00::1", "fd00:1::5", "::1",
	}
}

// pair is settings and a URL, with what Explain says of them.
type pair struct {
	input proxy.Input
	url   string
	// rendered is set if clients get the renderers' output and not the input.
	rendered *proxy.Settings
	routes   map[proxy.Client]string
}

func (p pair) String() string {
	return fmt.Sprintf("%s with list %q, rendered %t", p.url, p.input.NoProxy, p.rendered != nil)
}

// generatePairs favours entries that nearly match their URL, as that is where clients differ.
func generatePairs(t *testing.T, proxyURL string) []pair {
	t.Helper()
	count, err := strconv.Atoi(cmp.Or(os.Getenv("JOINERY_PROXY_PAIRS"), "240"))
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Seeded on purpose.
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	pairs := make([]pair, count)
	for i := range pairs {
		host := pick(sandboxHosts()...)
		entries := []string{pick(spellings(host)...)}
		for range random.IntN(3) {
			entries = slices.Insert(entries, random.IntN(len(entries)+1), pick(spellings(pick(sandboxHosts()...))...))
		}
		list := pick("", "", "", "", "", "", " ", ",") + entries[0]
		for _, entry := range entries[1:] {
			list += pick(",", ",", ",", ",", ", ", ", ", " ,", " ", ";", ",,", "\n", ",\t") + entry
		}
		list += pick("", "", "", "", "", "", " ", ",")
		forms := []string{"http://%s/x", "http://%s/x", "http://%s:8080/x", "http://%s:80/x"}
		// Go's server refuses the CONNECT line that some clients send for IPv6, and a TLS name that ends in a dot.
		if !strings.Contains(host, ":") && !strings.HasSuffix(host, ".") {
			forms = append(forms, "https://%s/x")
		}
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		} else if random.IntN(10) == 0 {
			host = strings.ToUpper(host)
		}
		p := pair{
			input: proxy.Input{HTTPProxy: proxyURL, NoProxy: list},
			url:   fmt.Sprintf(pick(forms...), host),
		}
		explanations, report := p.input.Explain(p.url)
		require.Empty(t, report, p)
		if i%6 == 0 {
			settings, _ := proxy.Parse(p.input)
			if random.IntN(4) == 0 {
				settings.HTTPS = proxy.URL{}
			}
			p.rendered = &settings
			explanations, _ = settings.Explain(p.url)
		}
		p.routes = routes(explanations)
		pairs[i] = p
	}
	return pairs
}

func spellings(host string) []string {
	addr, err := netip.ParseAddr(host)
	switch {
	case err != nil:
		name := strings.TrimSuffix(host, ".")
		parent := name[strings.Index(name, ".")+1:]
		return []string{
			host, name, name + ".", "." + name, "*." + name, strings.ToUpper(name), name + ":8080", name + ":80", name + ":443",
			parent, "." + parent, "*." + parent, "." + parent + ".", "." + parent + ":8080", name[1:], "*" + name[2:], "*",
		}
	case addr.Is4():
		return []string{
			host, host, host + ":8080", host + ":80", host + "/32", host + "/30", host + "/20", host + "/8", "0.0.0.0/0",
			addr.Next().String() + "/31", "10.1.2.3", "10.*", "<local>", "*",
		}
	}
	return []string{host, "[" + host + "]", "[" + host + "]:8080", host + "/128", host + "/126", host + "/48", "fd00::/8", "::/0", addr.StringExpanded(), strings.ToUpper(host)}
}

func routes(explanations []proxy.Explanation) map[proxy.Client]string {
	all := map[proxy.Client]string{}
	for _, d := range explanations {
		all[d.Client] = map[bool]string{true: "direct", false: "proxy"}[d.Direct]
	}
	return all
}

func (p pair) environment() []string {
	if p.rendered != nil {
		return environmentOf(*p.rendered)
	}
	var env []string
	for name, value := range map[string]string{"http_proxy": p.input.HTTPProxy, "https_proxy": p.input.HTTPProxy, "no_proxy": p.input.NoProxy} {
		env = append(env, name+"="+value, strings.ToUpper(name)+"="+value)
	}
	return env
}

func environmentOf(settings proxy.Settings) []string {
	env := []string{}
	variables, _ := settings.Environment()
	for _, v := range variables {
		env = append(env, v.Name+"="+v.Value)
	}
	return env
}
