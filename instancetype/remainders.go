package instancetype

import (
	"context"
	"math"
)

// remainders bounds the premium still to pay. Whole basic columns leave some remainders unchanged, such as that of
// the GPU count by 8, so moves must clear them. It holds the cheapest way to clear each (Gomory's group problem).
type remainders struct {
	of       func(amount) vector
	cheapest map[vector]float64
	// beyond bounds the remainders that are not in cheapest.
	beyond float64
}

// newRemainders runs Dijkstra's algorithm from the remainder 0, as far as is worth it.
func newRemainders(ctx context.Context, moves []move, modulus int64, project func(amount) vector) remainders {
	const worthListing = 1024
	r := remainders{func(a amount) vector { return project(a).mod(modulus) }, map[vector]float64{{}: 0}, math.Inf(1)}
	type reached struct {
		remainder vector
		premium   float64
	}
	open := queue[reached]{[]reached{{}}, func(a, b reached) bool { return a.premium < b.premium }}
	for settled := 0; open.Len() > 0; {
		from := open.take()
		if from.premium > r.cheapest[from.remainder] {
			continue
		}
		if settled++; settled > worthListing || ctx.Err() != nil {
			r.beyond = from.premium
			break
		}
		for _, m := range moves {
			to := reached{from.remainder.plus(project(m.amount)).mod(modulus), from.premium + m.premium}
			if known, seen := r.cheapest[to.remainder]; !seen || to.premium < known {
				r.cheapest[to.remainder] = to.premium
				open.add(to)
			}
		}
	}
	return r
}

func (r *remainders) atLeast(left amount) float64 {
	if premium, seen := r.cheapest[r.of(left)]; seen {
		return min(premium, r.beyond)
	}
	return r.beyond
}
