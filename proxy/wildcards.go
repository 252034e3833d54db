package proxy

import (
	"fmt"
	"strings"

	"github.com/joinery/joinery"
)

// wildcards spells a list for Java and Windows, whose entries match a whole host or have a * at one end.
// It leaves out the entries for which expressible is false.
func (l List) wildcards(expressible func(entry) bool) []string {
	var patterns []string
	for _, e := range l.entries {
		if expressible(e) {
			patterns = append(patterns, e.wildcards()...)
		}
	}
	return distinct(append(patterns, "localhost", "127.*", "[::1]"))
}

func hasWildcardForm(e entry) bool {
	return !hasPort(e) && (!isLargeRange(e) || e.prefix.Addr().Is4() && e.prefix.Bits() > 0)
}

func (e entry) wildcards() []string {
	switch {
	case e.kind == kindDomain:
		return []string{e.name, "*." + e.name}
	case e.kind == kindSubdomains:
		return []string{"*." + e.name}
	case !e.prefix.IsValid():
		return []string{e.String()}
	}
	var patterns []string
	if e.prefix.Addr().Is6() {
		for _, single := range subnets(e.prefix, 128) {
			patterns = append(patterns, "["+single.Addr().String()+"]")
		}
		return patterns
	}
	// An IPv4 range is at most 128 ranges that end on an octet.
	octets := (e.prefix.Bits() + 7) / 8
	for _, part := range subnets(e.prefix, 8*octets) {
		fixed := strings.Split(part.Addr().String(), ".")[:octets]
		if octets < 4 {
			fixed = append(fixed, "*")
		}
		patterns = append(patterns, strings.Join(fixed, "."))
	}
	return patterns
}

// requirePlainHTTP refuses proxies that a consumer with only a host and a port to set would misuse.
func (s Settings) requirePlainHTTP(consumer string) (report joinery.Report) {
	for _, scheme := range s.schemes() {
		if !scheme.proxy.IsZero() && scheme.proxy.scheme != "http" {
			report.AddError("proxy.unsupported-scheme", scheme.name+"Proxy",
				fmt.Sprintf("%s can name only an http:// proxy, and not %s", consumer, scheme.proxy), "use the proxy's plain HTTP port")
		}
	}
	return report
}
