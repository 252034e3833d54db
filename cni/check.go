package cni

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/internal/model"
)

// Verdict is what happens to a flow.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allow"
	Denied  Verdict = "deny"
	// Ambiguous means that the CNI leaves the verdict open, or that it differs among a workload's pods or the ports asked about.
	Ambiguous Verdict = "ambiguous"
	// Unknown means that the verdict depends on something that is not modelled or not in the files.
	Unknown Verdict = "unknown"
)

// Query asks whether From can reach To.
type Query struct {
	// From and To are "namespace/name" of a pod or its workload, or an address. "namespace/name[Kind]" tells
	// namesakes apart. To may also be a host name, or "name=address" to say what it resolves to.
	From, To string
	Port     Port
	// IPv6 chooses the family where no address does.
	IPv6 bool
}

// Decision is the answer to a Query.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	// DecidedBy names the rule that decided, or what leaves the verdict open.
	DecidedBy string `json:"decidedBy"`
	// Steps are the rules that the flow met: the source's, then the destination's.
	Steps []Step `json:"steps"`
}

// Step is a rule, or a default deny, that a flow met.
type Step struct {
	Direction Direction `json:"direction"`
	Action    Action    `json:"action"`
	Rule      string    `json:"rule"`
	// Position is the file and line.
	Position string `json:"position"`
	// DependsOn, if not empty, is why the step may not apply.
	DependsOn []string `json:"dependsOn,omitempty"`
}

// Check answers a query, which needs the source's egress and the destination's ingress.
// An error in the report means that there is no answer: the query cannot be read, or names no workload.
func (n *Network) Check(q Query) (Decision, joinery.Report) {
	span, portErr := q.Port.span()
	from, fromErr := n.resolve(q.From)
	to, toErr := n.resolve(q.To)
	report := slices.Concat(badQuery("port", portErr), badQuery("from", fromErr), badQuery("to", toErr))
	ipv6 := q.IPv6 || from.addr.Is6() || to.addr.Is6()
	if ipv6 && (from.addr.Is4() || to.addr.Is4()) {
		report.AddError("cni.invalid-query", "", "a flow cannot mix IPv4 and IPv6", "give both ends in one family")
	}
	if report.HasErrors() {
		return Decision{Verdict: Unknown, Steps: []Step{}}, report
	}
	var decision Decision
	for _, source := range n.endpoints(from, ipv6) {
		for _, destination := range n.endpoints(to, ipv6) {
			next := n.decide(source, destination, model.Traffic{span})
			if decision.Verdict != "" && next.Verdict != decision.Verdict {
				why := fmt.Sprintf("the workload's pods differ: %s by %s; %s by %s", decision.Verdict, decision.DecidedBy, next.Verdict, next.DecidedBy)
				return Decision{Ambiguous, why, append(decision.Steps, next.Steps...)}, nil
			}
			decision = next
		}
	}
	return decision, nil
}

func badQuery(path string, err error) (report joinery.Report) {
	if err != nil {
		report.AddError("cni.invalid-query", path, err.Error(), "")
	}
	return report
}

func (n *Network) decide(from, to *model.Endpoint, traffic model.Traffic) Decision {
	leaving, egress := n.pipeline.Evaluate(from, to, model.Egress, traffic)
	arriving, ingress := n.pipeline.Evaluate(to, from, model.Ingress, traffic)
	decision := Decision{Steps: []Step{}}
	allowed, _, unknown := leaving.Then(arriving).Split()
	switch {
	case len(leaving.Then(arriving).Allowed) == 0:
		decision.Verdict = Denied
	case allowed.Covers(traffic):
		decision.Verdict = Allowed
	case len(unknown) > 0:
		decision.Verdict = Unknown
	default:
		decision.Verdict = Ambiguous
	}
	var reasons []string
	for i, steps := range [][]model.Step{egress, ingress} {
		outcome := []model.Outcome{leaving, arriving}[i]
		// A side that surely allows explains only an allow, and the first side to deny explains a deny.
		explains := len(outcome.Denied) > 0 || decision.Verdict == Allowed
		if decision.Verdict == Denied {
			explains = len(reasons) == 0 && len(outcome.Denied) > 0 && (i == 1 || len(outcome.Allowed) == 0 || len(arriving.Allowed) > 0)
		}
		for _, s := range steps {
			step := Step{[]Direction{Egress, Ingress}[i], []Action{Allow, Deny, Pass}[s.Action], s.What, s.Position, s.Doubts}
			decision.Steps = append(decision.Steps, step)
			if reason := step.reason(decision.Verdict); explains && reason != "" && !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	decision.DecidedBy = cmp.Or(strings.Join(reasons, "; "), "no policy denies it")
	return decision
}

// reason is the step's part in a verdict, or "" if it has none.
func (s Step) reason(verdict Verdict) string {
	switch {
	case verdict == Unknown && len(s.DependsOn) > 0:
		return s.Rule + " depends on: " + strings.Join(s.DependsOn, ", ")
	case verdict == Ambiguous:
		return string(s.Action) + " by " + s.Rule
	case Verdict(s.Action) == verdict && len(s.DependsOn) == 0:
		return s.Rule
	}
	return ""
}
