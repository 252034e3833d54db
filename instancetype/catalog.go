package instancetype

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// Catalog is a set of types. It is immutable, and safe for concurrent use.
// The slices inside the types that it returns are shared and must not be changed.
type Catalog struct {
	types  []Type
	byName map[string]int
	// onDemand and spot point into types, each in order of its own price.
	onDemand, spot []*Type
}

// NewCatalog returns a catalogue of the types. It fills in a missing Family,
// keeps the first of two types with one name, and takes a price of zero for
// unknown, since no machine is free.
func NewCatalog(types []Type) *Catalog {
	c := &Catalog{byName: make(map[string]int, len(types))}
	for _, t := range types {
		if _, repeated := c.byName[t.Name]; repeated {
			continue
		}
		c.byName[t.Name] = 0
		if t.Family == "" {
			t.Family, _, _ = strings.Cut(t.Name, "-")
		}
		t.HourlyPrice, t.SpotPrice = unlessFree(t.HourlyPrice), unlessFree(t.Price(Spot))
		t.Zones = slices.Clone(t.Zones)
		c.types = append(c.types, t)
	}
	slices.SortFunc(c.types, func(a, b Type) int {
		return cmp.Or(a.HourlyPrice.Compare(b.HourlyPrice), cmp.Compare(a.GPUs, b.GPUs),
			cmp.Compare(a.CPU, b.CPU), cmp.Compare(a.MemoryGiB, b.MemoryGiB), cmp.Compare(a.Name, b.Name))
	})
	for i := range c.types {
		c.byName[c.types[i].Name] = i
		c.onDemand = append(c.onDemand, &c.types[i])
	}
	c.spot = slices.Clone(c.onDemand)
	slices.SortStableFunc(c.spot, func(a, b *Type) int { return a.SpotPrice.Compare(b.SpotPrice) })
	return c
}

func unlessFree(price joinery.Price) joinery.Price {
	if price == joinery.PriceFromNanos(0) {
		return joinery.Price{}
	}
	return price
}

func (c *Catalog) ordered(capacity CapacityType) []*Type {
	if capacity == Spot {
		return c.spot
	}
	return c.onDemand
}

// Names returns the name of every type, in the order of Types.
func (c *Catalog) Names() []string {
	names := make([]string, len(c.types))
	for i := range c.types {
		names[i] = c.types[i].Name
	}
	return names
}

// Types returns every type, cheapest first and unpriced last. Equal prices are ordered by size, then name.
func (c *Catalog) Types() []Type { return slices.Clone(c.types) }

// Lookup returns the type with the given name.
func (c *Catalog) Lookup(name string) (Type, bool) {
	i, ok := c.byName[name]
	if !ok {
		return Type{}, false
	}
	return c.types[i], true
}

// WithPrices returns a catalogue in which the named types have these on-demand prices. The others keep theirs.
func (c *Catalog) WithPrices(prices map[string]joinery.Price) *Catalog {
	types := c.Types()
	for i, t := range types {
		if price, ok := prices[t.Name]; ok {
			if t.EstimatedAsOf != "" {
				types[i].SpotPrice = joinery.Price{} // It would pass for a real one.
			}
			types[i].HourlyPrice, types[i].EstimatedAsOf = price, ""
		}
	}
	return NewCatalog(types)
}

// WithQuotes returns a catalogue with exactly these prices. Those of a type that is not named become unknown.
func (c *Catalog) WithQuotes(quotes map[string]Quote) *Catalog {
	types := c.Types()
	for i, t := range types {
		types[i].HourlyPrice, types[i].SpotPrice, types[i].EstimatedAsOf = quotes[t.Name].OnDemand, quotes[t.Name].Spot, ""
	}
	return NewCatalog(types)
}

// Estimates describes the prices of a catalogue that are estimates.
type Estimates struct {
	// Priced of the Total types have an estimate.
	Priced, Total int
	// Oldest and Newest are the dates of the figures, as in Type.EstimatedAsOf.
	Oldest, Newest string
}

// String is a sentence for a warning or a status condition.
func (e Estimates) String() string {
	if e.Priced == 0 {
		return "no price is an estimate"
	}
	dates := e.Oldest
	if e.Newest != e.Oldest {
		dates += " to " + e.Newest
	}
	return fmt.Sprintf("prices are built-in estimates from figures dated %s, and cover %d of %d profiles", dates, e.Priced, e.Total)
}

// Estimates describes the prices that are estimates, and reports whether any is.
func (c *Catalog) Estimates() (Estimates, bool) {
	e := Estimates{Total: len(c.types)}
	for _, t := range c.onDemand {
		if date := t.EstimatedAsOf; date != "" {
			e.Priced++
			e.Oldest, e.Newest = min(cmp.Or(e.Oldest, date), date), max(e.Newest, date)
		}
	}
	return e, e.Priced > 0
}
