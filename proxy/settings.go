package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/joinery/joinery"
)

// Input is proxy settings as a user wrote them. Unlike [Settings], it shows its password when printed.
type Input struct {
	HTTPProxy string
	// HTTPSProxy defaults to HTTPProxy.
	HTTPSProxy string
	// NoProxy is a list in any form that [ParseList] reads.
	NoProxy string
}

// Settings say which requests go through which proxy. The zero value is no proxy.
// Printing or marshalling them hides the password, so they cannot be read back from JSON.
type Settings struct {
	// HTTP and HTTPS are the proxies for http:// and https:// URLs. A zero URL means direct.
	HTTP    URL  `json:"httpProxy"`
	HTTPS   URL  `json:"httpsProxy"`
	NoProxy List `json:"noProxy"`
}

// Parse reads settings. The paths of its findings are "httpProxy", "httpsProxy" and "noProxy".
func Parse(input Input) (Settings, joinery.Report) {
	var report joinery.Report
	parse := func(path, text string) URL {
		u, err := ParseURL(text)
		report = append(report, at(path, joinery.FindingsOf(err))...)
		return u
	}
	s := Settings{HTTP: parse("httpProxy", input.HTTPProxy), HTTPS: parse("httpsProxy", input.HTTPSProxy)}
	if strings.TrimSpace(input.HTTPSProxy) == "" {
		s.HTTPS = s.HTTP
	}
	list, findings := ParseList(input.NoProxy)
	s.NoProxy = list
	return s, append(report, findings...)
}

// at points findings to a path.
func at(path string, report joinery.Report) joinery.Report {
	for i := range report {
		report[i].Path = path
	}
	return report
}

// Enabled reports whether there is a proxy for either scheme.
func (s Settings) Enabled() bool { return !s.HTTP.IsZero() || !s.HTTPS.IsZero() }

// HasCredentials reports whether what the renderers write must be kept secret.
func (s Settings) HasCredentials() bool { return s.HTTP.HasCredentials() || s.HTTPS.HasCredentials() }

// WithCredentials returns the settings with these credentials, in place of any others, on
// both proxies. They are plain text, as in a Secret; a final line break is dropped.
// Two empty strings remove the credentials. On an error the settings are returned unchanged.
func (s Settings) WithCredentials(user, password string) (Settings, joinery.Report) {
	var report joinery.Report
	userinfo, err := encodeUserinfo(strings.TrimRight(user, "\r\n"), strings.TrimRight(password, "\r\n"))
	if err != nil {
		report.AddError("proxy.bad-credentials", "credentials", "there is "+err.Error(), "correct the user name or the password")
		return s, report
	}
	for _, u := range []*URL{&s.HTTP, &s.HTTPS} {
		if !u.IsZero() {
			u.userinfo = userinfo
		}
	}
	return s, nil
}

// ProxyFunc returns a function for http.Transport.Proxy that behaves as a Go program
// does under [Settings.Environment]. It is safe for concurrent use.
func (s Settings) ProxyFunc() func(*http.Request) (*url.URL, error) {
	config := httpproxy.Config{HTTPProxy: s.HTTP.Reveal(), HTTPSProxy: s.HTTPS.Reveal(), NoProxy: s.NoProxy.String()}
	choose := config.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}

// inUse reports whether any request can go through a proxy. Renderers write nothing otherwise:
// wget and apt do not know "*", and having no proxy is the one spelling that all clients share.
func (s Settings) inUse() bool {
	return s.Enabled() && !slices.Contains(s.NoProxy.entries, entry{kind: kindEverything})
}
