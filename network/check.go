package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/suggest"
)

// Verdict says whether traffic gets through.
type Verdict string

// The verdicts. Unknown means that the snapshot lacks something, that an appliance
// decides, or that only some of the addresses or client ports pass.
const (
	Allowed Verdict = "allowed"
	Denied  Verdict = "denied"
	Unknown Verdict = "unknown"
)

func (v Verdict) worseThan(other Verdict) bool {
	return v == Denied && other != Denied || v == Unknown && other == Allowed
}

// Layer is a part of a VPC that can stop traffic.
type Layer string

// The layers.
const (
	LayerSecurityGroup Layer = "security-group"
	LayerACL           Layer = "acl"
	LayerRoute         Layer = "route"
	LayerGateway       Layer = "gateway"
)

// Step is what one layer does with the request or the reply.
type Step struct {
	Layer   Layer   `json:"layer"`
	Reply   bool    `json:"reply"`
	Verdict Verdict `json:"verdict"`
	// Reason names the rule that decided, or what is missing.
	Reason string `json:"reason"`
	// Fix is the smallest change that lets the traffic through, or what to add to the snapshot.
	Fix string `json:"fix,omitempty"`
}

// Result is the answer to a Query. Its steps are in the order that packets meet them, and go on after a denial.
type Result struct {
	Verdict Verdict `json:"verdict"`
	Steps   []Step  `json:"steps"`
}

// Decider returns the first step that has the result's verdict.
func (r Result) Decider() Step {
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Verdict == r.Verdict }); i >= 0 {
		return r.Steps[i]
	}
	return Step{Verdict: r.Verdict}
}

func resultOf(outcomes []outcome) Result {
	result := Result{Verdict: overall(outcomes)}
	for _, o := range outcomes {
		reason, fix := o.explain()
		result.Steps = append(result.Steps, Step{o.layer, o.reply, o.verdict, reason, fix})
	}
	return result
}

// Query asks whether From can reach To.
type Query struct {
	// From and To are each an address, a CIDR, or the name of an instance, a load balancer, an endpoint gateway or a subnet.
	From, To string
	// FromGroups and ToGroups give, by name or ID, the security groups of an end, such as a machine that does not exist yet.
	FromGroups, ToGroups []string
	Traffic              Traffic
	// SourcePort defaults to every port that Linux may choose, 32768 to 60999.
	SourcePort int
	// VPC, a name or an ID, is needed only when several VPCs have the same addresses or names.
	VPC string
}

// Check answers a query. TCP needs its reply to pass too. UDP and ICMP can be of use one way,
// so a blocked reply to those is only a warning. An error in the report means that there is no answer.
func (n Network) Check(q Query) (Result, joinery.Report) {
	x := newIndex(n)
	from, to, report := x.resolve(q)
	if protocols, _ := q.Traffic.Protocol.span(); protocols == nothing || portSpan(q.Traffic.PortMin, q.Traffic.PortMax) == nothing || numbers(q.SourcePort, q.SourcePort) == nothing {
		report.AddError("network.bad-value", "traffic", fmt.Sprintf("%q from port %d is not traffic that can be checked", q.Traffic, q.SourcePort), "give a known protocol, and ports from 1 to 65535")
	}
	if report.HasErrors() {
		return Result{Verdict: Unknown, Steps: []Step{}}, report
	}

	request := requestLeg(from, to, q.Traffic, q.SourcePort)
	outcomes := x.evaluate(nil, request)
	if q.Traffic.Protocol == TCP {
		outcomes = x.evaluate(outcomes, request.answer())
	} else if q.Traffic.canBeAnswered() && overall(outcomes) == Allowed {
		if reply := resultOf(x.evaluate(nil, request.answer())); reply.Verdict != Allowed {
			report.AddWarning("network.reply-blocked", "", fmt.Sprintf("the request arrives, but a reply is %s: %s", reply.Verdict, reply.Decider().Reason), reply.Decider().Fix)
		}
	}
	report = append(report, caveats(outcomes)...)
	if request.staysInVPC() {
		report = append(report, x.checkSameTable([]*joinery.Subnet{from.subnet, to.subnet})...)
	}
	return resultOf(outcomes), report
}

func caveats(outcomes []outcome) (report joinery.Report) {
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return o.caveat && o.layer != LayerRoute }) {
		report.AddWarning("network.ip-in-ip", "", allIsNotAll+", not the IP-in-IP tunnel, and "+ibmWarnsOfIPInIP, useVXLAN)
	}
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return o.caveat && o.layer == LayerRoute }) {
		report.AddWarning("network.gateway-next-hop", "", "a route delivers to a subnet's gateway, which IBM does not document; it is taken to forward as the VPC would",
			"delete the route, since a VPC routes between its subnets by itself")
	}
	return report
}

func (x *index) checkSameTable(subnets []*joinery.Subnet) (report joinery.Report) {
	var tables, uses []string
	for _, subnet := range subnets {
		if id := subnet.RoutingTable; id != "" && !slices.Contains(tables, id) {
			name := id
			if table := x.tables[id]; table != nil && table.Name != "" {
				name = table.Name
			}
			tables, uses = append(tables, id), append(uses, subnetName(subnet)+" uses "+name)
		}
	}
	if len(tables) > 1 {
		report.AddWarning("network.different-tables", "", "the subnets have different routing tables, so a request and its reply may go different ways: "+strings.Join(uses, ", "),
			"attach one table to them all, unless the difference is meant")
	}
	return report
}

func (x *index) resolve(q Query) (from, to *end, report joinery.Report) {
	froms, tos := x.candidates("from", q.From, &report), x.candidates("to", q.To, &report)
	if q.VPC != "" {
		vpc := x.findVPC(q.VPC, &report)
		froms, tos = preferVPC(froms, vpc), preferVPC(tos, vpc)
	}
	if len(froms) == 1 && froms[0].subnet != nil {
		tos = preferVPC(tos, froms[0].subnet.VPC)
	} else if len(tos) == 1 && tos[0].subnet != nil {
		froms = preferVPC(froms, tos[0].subnet.VPC)
	}
	if report.HasErrors() {
		return nil, nil, report
	}
	if len(froms) > 1 || len(tos) > 1 {
		report.AddError("network.ambiguous", "vpc", fmt.Sprintf("several VPCs have %s or %s", q.From, q.To), "name the VPC, or give addresses")
		return nil, nil, report
	}
	from, to = froms[0], tos[0]
	if owner := x.floatingIPOwner(to.prefix); owner != nil && from.subnet == nil {
		if inside := x.endOf(owner); inside != nil {
			to = inside
		}
	}
	if from.subnet == nil && to.subnet == nil {
		report.AddError("network.not-found", "from", fmt.Sprintf("neither %s nor %s is in a subnet of the input", q.From, q.To), addSubnets)
	}
	x.setGroups(from, "fromGroups", q.FromGroups, &report)
	x.setGroups(to, "toGroups", q.ToGroups, &report)
	return from, to, report
}

const addSubnets = "add the output of `ibmcloud is subnets --output json`"

func (x *index) setGroups(e *end, path string, groups []string, report *joinery.Report) {
	if len(groups) == 0 || e.subnet == nil {
		return
	}
	e.groups = nil
	for _, group := range groups {
		e.groups = append(e.groups, x.findGroup(e.subnet.VPC, path, group, report))
	}
}

func preferVPC(ends []*end, vpc string) []*end {
	if kept := slices.DeleteFunc(slices.Clone(ends), func(e *end) bool { return e.subnet == nil || e.subnet.VPC != vpc }); len(kept) > 0 {
		return kept
	}
	return ends
}

// endOf returns nil if the interface's subnet is not in the snapshot.
func (x *index) endOf(nic *Interface) *end {
	for _, subnet := range x.Subnets {
		if subnet.ID == nic.Subnet && subnet.CIDR.Contains(nic.Address) {
			return x.endAt(single(nic.Address), subnet.VPC)
		}
	}
	return nil
}

// candidates returns what the text may mean, at most one thing in each VPC.
func (x *index) candidates(path, text string, report *joinery.Report) []*end {
	var ends []*end
	add := func(e *end) {
		if e != nil && !slices.ContainsFunc(ends, func(other *end) bool { return other.subnet.VPC == e.subnet.VPC }) {
			ends = append(ends, e)
		}
	}
	text = strings.TrimSpace(text)
	prefix, _ := netip.ParsePrefix(text)
	if address, err := netip.ParseAddr(text); err == nil {
		prefix = single(address.Unmap())
	}
	if prefix.IsValid() {
		prefix = normalize(prefix, path, report)
		spansSubnets := false
		for _, subnet := range x.Subnets {
			if covers(subnet.CIDR, prefix) {
				add(x.endAt(prefix, subnet.VPC))
			}
			spansSubnets = spansSubnets || prefix != anywhere && prefix.Overlaps(subnet.CIDR)
		}
		if len(ends) == 0 && (spansSubnets || !prefix.Addr().Is4()) {
			report.AddError("network.bad-value", path, text+" is not an IPv4 range that lies in one subnet, or outside them all", "check one subnet or address at a time")
		}
		if len(ends) == 0 {
			return []*end{outsideEnd(text, prefix)}
		}
		return ends
	}

	var names []string
	for i, nic := range x.Interfaces {
		if names = append(names, nic.Name); nic.Name == text {
			add(x.endOf(&x.Interfaces[i]))
		}
	}
	for i, subnet := range x.Subnets {
		if names = append(names, subnetName(&subnet)); text != "" && (subnet.Name == text || subnet.ID == text) {
			add(subnetEnd(&x.Subnets[i], nil))
		}
	}
	switch {
	case len(ends) > 0:
	case slices.Contains(names, text):
		report.AddError("network.not-found", path, "the subnet of "+text+" is not in the input", addSubnets)
	case len(x.Interfaces) == 0:
		report.AddError("network.not-found", path, fmt.Sprintf("%q is no address or subnet, and the input has no instances", text), addInstances)
	default:
		report.AddError("network.not-found", path, fmt.Sprintf("the input has no instance or subnet named %q", text), suggest.Fix(text, names))
	}
	return ends
}
