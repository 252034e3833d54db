package network

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Terraform returns the plan as resources of the IBM-Cloud/ibm provider. An ID that the plan lacks becomes a variable.
func (p Plan) Terraform() string {
	variables := map[string]bool{}
	id := func(id, variable string) string {
		if id == "" {
			variables[variable] = true
			return "var." + variable
		}
		return hclString(id)
	}
	var resources []string
	for _, r := range p.Routes {
		resources = append(resources, resource("ibm_is_vpc_routing_table_route", r.Name, r.Table, attributes{
			{"vpc", id(p.VPC, "vpc")}, {"routing_table", id(r.Table, "routing_table")}, {"name", hclString(r.Name)}, {"zone", hclString(r.Zone)},
			{"destination", hclString(r.Destination.String())}, {"action", hclString(string(r.Action))},
			{"next_hop", hclString(cmp.Or(r.NextHop, netip.IPv4Unspecified()).String())}, {"priority", strconv.Itoa(r.Priority)},
		}.lines("  ")))
	}
	for _, r := range p.ACLRules {
		body := attributes{
			{"network_acl", hclString(r.ACL)}, {"name", hclString(r.Name)}, {"action", hclString(string(r.Action))}, {"direction", hclString(string(r.Direction))},
			{"source", hclString(orAnywhere(r.Source).String())}, {"destination", hclString(orAnywhere(r.Destination).String())},
		}
		if r.Before != "" {
			body = append(body, attribute{"before", hclString(r.Before)})
		}
		resources = append(resources, resource("ibm_is_network_acl_rule", r.Name, r.ACL, body.withTraffic(r.Traffic, portAttributes("source_", r.SourcePortMin, r.SourcePortMax))))
	}
	for _, r := range p.Rules {
		body := attributes{{"group", id(r.Group, "security_group")}, {"direction", hclString(string(r.Direction))}, {"remote", hclString(r.Remote.String())}}
		resources = append(resources, resource("ibm_is_security_group_rule", r.Name, r.Group, body.withTraffic(r.Traffic, nil)))
	}
	var blocks []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		blocks = append(blocks, fmt.Sprintf("variable %q {\n  type = string\n}\n", name))
	}
	return strings.Join(append(blocks, resources...), "\n")
}

var notInLabel = regexp.MustCompile(`[^A-Za-z0-9_]`)

// resource adds the parent to the label, since a name is unique only within its group, ACL or table.
func resource(kind, name, parent, body string) string {
	hash := sha256.Sum256([]byte(parent))
	return fmt.Sprintf("resource %q \"%s_%x\" {\n%s}\n", kind, notInLabel.ReplaceAllString(name, "_"), hash[:3], body)
}

type attribute struct{ name, expression string }

type attributes []attribute

// lines aligns the attributes as `terraform fmt` does.
func (all attributes) lines(indent string) string {
	width := 0
	for _, a := range all {
		width = max(width, len(a.name))
	}
	var text strings.Builder
	for _, a := range all {
		fmt.Fprintf(&text, "%s%-*s = %s\n", indent, width, a.name, a.expression)
	}
	return text.String()
}

func portAttributes(prefix string, low, high int) attributes {
	if low == 0 {
		return nil
	}
	return attributes{{prefix + "port_min", strconv.Itoa(low)}, {prefix + "port_max", strconv.Itoa(high)}}
}

// withTraffic uses a block for TCP, UDP and ICMP. With no protocol at all, the provider means those three.
func (all attributes) withTraffic(t Traffic, sourcePorts attributes) string {
	switch t.Protocol {
	case ICMPTCPUDP:
		return all.lines("  ")
	case TCP, UDP, ICMP:
		inner := slices.Concat(portAttributes("", t.PortMin, t.PortMax), sourcePorts)
		if t.ICMPType != nil {
			inner = append(inner, attribute{"type", strconv.Itoa(*t.ICMPType)})
		}
		if t.ICMPCode != nil {
			inner = append(inner, attribute{"code", strconv.Itoa(*t.ICMPCode)})
		}
		return fmt.Sprintf("%s\n  %s {\n%s  }\n", all.lines("  "), t.Protocol, inner.lines("    "))
	}
	return append(all, attribute{"protocol", hclString(string(t.Protocol))}).lines("  ")
}

// hclString quotes text so that it stays text: no escape or template in it takes effect.
func hclString(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if strings.ContainsRune(`"\$%`, r) || unicode.IsControl(r) {
			fmt.Fprintf(&quoted, `\u%04x`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
