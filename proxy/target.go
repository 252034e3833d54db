package proxy

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// target is the URL of a request, in the forms that clients compare.
type target struct {
	scheme string
	// authority is the host and any port, as written.
	authority string
	// host is in lower case, without brackets.
	host string
	addr netip.Addr
	// entry is the host, with the port that the request goes to.
	entry entry
}

func parseTarget(text string) (target, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return target{}, errors.New("is not an http:// or https:// URL")
	}
	e, err := parseEntry(u.Host)
	if err != nil {
		return target{}, err
	}
	if e.kind != kindDomain && e.kind != kindAddress {
		return target{}, errors.New("does not name one host")
	}
	e.port = cmp.Or(e.port, defaultPort(u.Scheme))
	return target{scheme: u.Scheme, authority: u.Host, host: strings.ToLower(u.Hostname()), addr: e.prefix.Addr(), entry: e}, nil
}

func (t target) bracketedHost() string {
	if strings.Contains(t.host, ":") {
		return "[" + t.host + "]"
	}
	return t.host
}

// sample returns a request that the entry is meant to exempt, if it is of a kind that no_proxy can hold.
func (e entry) sample() (target, bool) {
	switch e.kind {
	case kindSubdomains:
		e.name = "host." + e.name
		e.kind = kindDomain
	case kindRange:
		e = addressEntry(e.prefix.Addr().Next())
	case kindDomain, kindAddress:
	default:
		return target{}, false
	}
	e.port = cmp.Or(e.port, 80)
	to, err := parseTarget("http://" + e.String())
	return to, err == nil
}
