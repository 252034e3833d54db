package network

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/joinery/joinery/internal/shell"
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return shell.Quote(text)
}

// shellID falls back on a variable for an ID that the plan does not have.
func shellID(id, variable string) string {
	if id == "" {
		return `"${` + variable + `:?}"`
	}
	return shellWord(id)
}

type command []string

func (c *command) flag(name, value string) {
	if value != "" {
		*c = append(*c, "--"+name, shellWord(value))
	}
}

func (c *command) ports(prefix string, low, high int) {
	if low != 0 {
		c.flag(prefix+"port-min", strconv.Itoa(low))
		c.flag(prefix+"port-max", strconv.Itoa(high))
	}
}

func (c *command) icmp(t Traffic) {
	if t.ICMPType != nil {
		c.flag("icmp-type", strconv.Itoa(*t.ICMPType))
	}
	if t.ICMPCode != nil {
		c.flag("icmp-code", strconv.Itoa(*t.ICMPCode))
	}
}

// Script returns the plan as a shell script of `ibmcloud is` commands. An ID that the plan lacks is
// read from the variable SECURITY_GROUP, VPC or ROUTING_TABLE.
func (p Plan) Script() string {
	script := []byte("#!/bin/sh\nset -eu\n")
	write := func(c command, name string) {
		c.flag("name", name)
		script = fmt.Appendf(script, "ibmcloud is %s\n", strings.Join(c, " "))
	}
	for _, r := range p.Routes {
		c := command{"vpc-routing-table-route-create", shellID(p.VPC, "VPC"), shellID(r.Table, "ROUTING_TABLE")}
		c.flag("zone", r.Zone)
		c.flag("destination", r.Destination.String())
		c.flag("action", string(r.Action))
		if r.NextHop.IsValid() {
			c.flag("next-hop", r.NextHop.String())
		}
		c.flag("priority", strconv.Itoa(r.Priority))
		write(c, r.Name)
	}
	for _, r := range p.ACLRules {
		c := command{"network-acl-rule-add"}
		for _, word := range []string{r.ACL, string(r.Action), string(r.Direction), string(r.Protocol), orAnywhere(r.Source).String(), orAnywhere(r.Destination).String()} {
			c = append(c, shellWord(word))
		}
		c.ports("source-", r.SourcePortMin, r.SourcePortMax)
		c.ports("destination-", r.PortMin, r.PortMax)
		c.icmp(r.Traffic)
		c.flag("before-rule", r.Before)
		write(c, r.Name)
	}
	for _, r := range p.Rules {
		c := command{"security-group-rule-add", shellID(r.Group, "SECURITY_GROUP"), shellWord(string(r.Direction)), shellWord(string(r.Protocol))}
		c.ports("", r.PortMin, r.PortMax)
		c.icmp(r.Traffic)
		c.flag("remote", r.Remote.String())
		write(c, r.Name)
	}
	return string(script)
}
