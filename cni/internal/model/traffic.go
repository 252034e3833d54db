package model

import (
	"cmp"
	"slices"
)

// Protocol is an IP protocol that policies can tell apart.
type Protocol uint32

// The protocols. ICMP stands for ICMPv6 in an IPv6 flow.
const (
	TCP Protocol = iota
	UDP
	SCTP
	ICMP
)

var protocolNames = [...]string{"TCP", "UDP", "SCTP", "ICMP"}

// String returns the protocol as manifests spell it.
func (p Protocol) String() string { return protocolNames[p] }

// ParseProtocol is the inverse of String.
func ParseProtocol(name string) (Protocol, bool) {
	for p := TCP; p <= ICMP; p++ {
		if p.String() == name {
			return p, true
		}
	}
	return 0, false
}

// MaxPort is the highest port, and the highest ICMP type and code taken as one number.
const MaxPort = 65535

// Span is an inclusive range of one protocol's ports. An ICMP "port" is type<<8 | code.
type Span struct {
	Protocol    Protocol
	First, Last int
}

// Whole returns all of a protocol.
func Whole(p Protocol) Span {
	if p == ICMP {
		return Span{p, 0, MaxPort}
	}
	return Span{p, 1, MaxPort}
}

// IsWhole reports whether the span is all of its protocol.
func (s Span) IsWhole() bool { return s == Whole(s.Protocol) }

// ICMPSpan returns the messages of a type and code; nil means any.
func ICMPSpan(icmpType, code *int) Span {
	switch {
	case icmpType == nil:
		return Whole(ICMP)
	case code == nil:
		return Span{ICMP, *icmpType << 8, *icmpType<<8 | 0xff}
	}
	return Span{ICMP, *icmpType<<8 | *code, *icmpType<<8 | *code}
}

// TypeAndCode is the inverse of ICMPSpan.
func (s Span) TypeAndCode() (icmpType, code *int) {
	switch {
	case s.IsWhole():
		return nil, nil
	case s.First != s.Last:
		return new(s.First >> 8), nil
	}
	return new(s.First >> 8), new(s.First & 0xff)
}

// Traffic is an immutable set of ports: sorted spans that neither overlap nor touch.
type Traffic []Span

// NewTraffic returns the union of the spans.
func NewTraffic(spans ...Span) Traffic {
	sorted := slices.Clone(spans)
	slices.SortFunc(sorted, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.First, b.First))
	})
	var t Traffic
	for _, s := range sorted {
		if n := len(t) - 1; n >= 0 && t[n].Protocol == s.Protocol && s.First <= t[n].Last+1 {
			t[n].Last = max(t[n].Last, s.Last)
		} else {
			t = append(t, s)
		}
	}
	return t
}

// Transport returns every TCP, UDP and SCTP port.
func Transport() Traffic { return Traffic{Whole(TCP), Whole(UDP), Whole(SCTP)} }

// AllTraffic returns Transport and all of ICMP.
func AllTraffic() Traffic { return append(Transport(), Whole(ICMP)) }

// Union returns what is in either set.
func (t Traffic) Union(other Traffic) Traffic {
	switch {
	case len(t) == 0:
		return other
	case len(other) == 0:
		return t
	}
	return NewTraffic(slices.Concat(t, other)...)
}

// Intersect returns what is in both sets.
func (t Traffic) Intersect(other Traffic) Traffic {
	var both Traffic
	for _, a := range t {
		for _, b := range other {
			if first, last := max(a.First, b.First), min(a.Last, b.Last); a.Protocol == b.Protocol && first <= last {
				both = append(both, Span{a.Protocol, first, last})
			}
		}
	}
	return both
}

// Minus returns what is in t only.
func (t Traffic) Minus(other Traffic) Traffic {
	var rest Traffic
	for _, a := range t {
		for _, b := range other {
			if a.Protocol != b.Protocol || b.Last < a.First || b.First > a.Last {
				continue
			}
			if b.First > a.First {
				rest = append(rest, Span{a.Protocol, a.First, b.First - 1})
			}
			a.First = b.Last + 1
		}
		if a.First <= a.Last {
			rest = append(rest, a)
		}
	}
	return rest
}

// Covers reports whether all of other is in t.
func (t Traffic) Covers(other Traffic) bool {
	for _, b := range other {
		if !slices.ContainsFunc(t, func(a Span) bool { return a.Protocol == b.Protocol && a.First <= b.First && b.Last <= a.Last }) {
			return false
		}
	}
	return true
}
