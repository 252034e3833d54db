package cni

import (
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/internal/model"
)

// Diff returns the flows whose verdicts differ. A workload that only one network has is denied everything in the other.
// An error in the report is for a port that cannot be read.
func Diff(before, after *Network, options MatrixOptions) ([]Change, joinery.Report) {
	traffic, err := options.traffic(before, after)
	if err != nil {
		return nil, badQuery("ports", err)
	}
	return diff(before, after, traffic, options.IPv6), nil
}

func diff(before, after *Network, traffic model.Traffic, withIPv6 bool) []Change {
	lens := model.NewLens(before.pipeline, after.pipeline)
	changes := []Change{}
	for _, ipv6 := range families(withIPv6 || lens.NamesIPv6) {
		sides := [2][]model.Peer{lens.Peers(before.inventory, ipv6), lens.Peers(after.inventory, ipv6)}
		peers, positions := align(sides)
		matrices := [2]*model.Matrix{before.pipeline.Matrix(sides[0], traffic), after.pipeline.Matrix(sides[1], traffic)}
		// Cells with the same changes get the same text, so that their address ranges are joined.
		texts, worded := map[[2]int]string{}, map[string][]Change{}
		at := func(from, to int) string {
			cells, outcomes := [2]int{-1, -1}, [2]model.Outcome{}
			for side, matrix := range matrices {
				if i, j := positions[from][side], positions[to][side]; i >= 0 && j >= 0 {
					cells[side] = matrix.At(i, j)
					outcomes[side] = matrix.Outcomes[cells[side]]
				}
			}
			if _, known := texts[cells]; !known {
				found := compareOutcomes(outcomes, traffic)
				texts[cells] = fmt.Sprint(found)
				worded[texts[cells]] = found
			}
			return texts[cells]
		}
		eachPair(peers, at, func(pair Pair, text string) {
			for _, change := range worded[text] {
				change.Pair = pair
				changes = append(changes, change)
			}
		})
	}
	return changes
}

// align returns the peers of both sides, workloads first, and where each is on either side, or -1.
func align(sides [2][]model.Peer) (peers []model.Peer, positions [][2]int) {
	index := map[string]int{}
	for _, ranges := range []bool{false, true} {
		for side := range sides {
			for i, peer := range sides[side] {
				if peer.Range.IsValid() != ranges {
					continue
				}
				if _, known := index[peer.Name]; !known {
					index[peer.Name] = len(peers)
					peers, positions = append(peers, peer), append(positions, [2]int{-1, -1})
				}
				positions[index[peer.Name]][side] = i
			}
		}
	}
	return peers, positions
}

func compareOutcomes(outcomes [2]model.Outcome, traffic model.Traffic) []Change {
	verdicts := [...]Verdict{Allowed, Denied, Ambiguous, Unknown}
	var parts [2][len(verdicts)]model.Traffic
	for side, outcome := range outcomes {
		allowed, ambiguous, unknown := outcome.Split()
		parts[side] = [...]model.Traffic{allowed, traffic.Minus(outcome.Allowed), ambiguous, unknown}
	}
	var changes []Change
	for i, before := range verdicts {
		for j, after := range verdicts {
			if moved := parts[0][i].Intersect(parts[1][j]); i != j && len(moved) > 0 {
				changes = append(changes, Change{Ports: portsOf(moved), Before: before, After: after})
			}
		}
	}
	return changes
}
