package model

import (
	"slices"

	"go4.org/netipx"
)

// implies reports whether b matches all that a does. It may miss an implication, but invents none.
func implies(a, b *Expr) bool {
	every := func(args []Expr, test func(*Expr) bool) bool {
		for i := range args {
			if !test(&args[i]) {
				return false
			}
		}
		return true
	}
	switch {
	case b.op == opAnd:
		return every(b.args, func(part *Expr) bool { return implies(a, part) })
	case a.op == opOr:
		return every(a.args, func(part *Expr) bool { return implies(part, b) })
	case b.op == opOr && !every(b.args, func(part *Expr) bool { return !implies(a, part) }):
		return true
	case a.op == opAnd:
		return !every(a.args, func(part *Expr) bool { return !implies(part, b) })
	case a.op == opIn && b.op == opHas:
		return a.key == b.key
	case a.op == opIn && b.op == opNot && b.args[0].op == opIn:
		return a.key == b.args[0].key && !slices.ContainsFunc(a.values, func(v string) bool { return slices.Contains(b.args[0].values, v) })
	case a.op != b.op || a.key != b.key:
		return false
	}
	switch a.op {
	case opNot:
		return implies(&b.args[0], &a.args[0])
	case opIn, opFQDN:
		return !slices.ContainsFunc(a.values, func(v string) bool { return !slices.Contains(b.values, v) })
	case opNets:
		return !slices.ContainsFunc(a.nets.set.Ranges(), func(r netipx.IPRange) bool { return !b.nets.set.ContainsRange(r) })
	case opHas, opSame, opIPv6, opPlace:
		return a.place == b.place
	}
	return false
}

// Alternatives returns the parts of an Or, or else e itself.
func (e *Expr) Alternatives() []Expr {
	if e.op == opOr {
		return e.args
	}
	return []Expr{*e}
}

// Example returns a pod with the values that e asks for. It ignores what e forbids, so e may not match it.
func (e *Expr) Example() *Identity {
	id := &Identity{
		Place: PodNetwork, Namespace: "any", Account: "default",
		Labels: map[string]string{}, NamespaceLabels: map[string]string{}, AccountLabels: map[string]string{},
	}
	e.imprint(id)
	return id
}

func (e *Expr) imprint(id *Identity) {
	switch {
	case e.op == opAnd:
		for i := range e.args {
			e.args[i].imprint(id)
		}
	case e.op == opOr && len(e.args) > 0:
		e.args[0].imprint(id)
	case e.op == opIn && len(e.values) > 0:
		e.key.set(id, e.values[0])
	case e.op == opHas:
		if _, found := e.key.of(id); !found {
			e.key.set(id, "any")
		}
	}
}

func (k Key) set(id *Identity, value string) {
	switch k.Field {
	case PodLabel:
		id.Labels[k.Name] = value
	case NamespaceLabel:
		id.NamespaceLabels[k.Name] = value
	case AccountLabel:
		id.AccountLabels[k.Name] = value
	case NamespaceName:
		id.Namespace = value
	case AccountName:
		id.Account = value
	}
}

// IsAll reports whether e is the empty And.
func (e *Expr) IsAll() bool { return e.op == opAnd && len(e.args) == 0 }
