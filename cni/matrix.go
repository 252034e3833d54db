package cni

import (
	"slices"

	"go4.org/netipx"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/internal/model"
)

// MatrixOptions choose the flows of a matrix or a diff.
type MatrixOptions struct {
	// Ports are all of TCP, UDP, SCTP and ICMP if empty. Kubernetes alone leaves ICMP open, so there it is left out.
	Ports []Port
	// IPv6 adds the IPv6 flows, which are otherwise listed only if a policy names an IPv6 CIDR.
	IPv6 bool
}

// Pair is two ends: workloads as "namespace/name[Kind]", or outside addresses as "first-last".
// A workload whose pods are treated differently appears once for each kind, with " like " and a pod's name.
type Pair struct {
	From string `json:"from"`
	To   string `json:"to"`
	IPv6 bool   `json:"ipv6,omitempty"`
}

// Connection is the traffic of a pair that is not surely denied. Connections share their lists, so do not change them.
type Connection struct {
	Pair
	Allowed   []Port `json:"allowed,omitempty"`
	Ambiguous []Port `json:"ambiguous,omitempty"`
	Unknown   []Port `json:"unknown,omitempty"`
}

// Change is traffic of a pair whose verdict differs between two networks.
type Change struct {
	Pair
	Ports  []Port  `json:"ports"`
	Before Verdict `json:"before"`
	After  Verdict `json:"after"`
}

func (o MatrixOptions) traffic(networks ...*Network) (model.Traffic, error) {
	var spans []model.Span
	for _, port := range o.Ports {
		span, err := port.span()
		if err != nil {
			return nil, err
		}
		spans = append(spans, span)
	}
	switch {
	case len(spans) > 0:
		return model.NewTraffic(spans...), nil
	case slices.ContainsFunc(networks, func(n *Network) bool { return n.cni == Kubernetes }):
		return model.Transport(), nil
	}
	return model.AllTraffic(), nil
}

func families(ipv6 bool) []bool {
	if ipv6 {
		return []bool{false, true}
	}
	return []bool{false}
}

// Matrix returns who can reach whom. A pair that is not listed is denied; a workload and itself are never listed.
// An error in the report is for a port that cannot be read.
func (n *Network) Matrix(options MatrixOptions) ([]Connection, joinery.Report) {
	traffic, err := options.traffic(n)
	if err != nil {
		return nil, badQuery("ports", err)
	}
	connections := []Connection{}
	for _, ipv6 := range families(options.IPv6 || n.lens.NamesIPv6) {
		peers := n.lens.Peers(n.inventory, ipv6)
		matrix := n.pipeline.Matrix(peers, traffic)
		worded := make([]Connection, len(matrix.Outcomes))
		for i, outcome := range matrix.Outcomes {
			allowed, ambiguous, unknown := outcome.Split()
			worded[i] = Connection{Allowed: portsOf(allowed), Ambiguous: portsOf(ambiguous), Unknown: portsOf(unknown)}
		}
		eachPair(peers, matrix.At, func(pair Pair, cell int) {
			if len(matrix.Outcomes[cell].Allowed) > 0 {
				connections = append(connections, worded[cell])
				connections[len(connections)-1].Pair = pair
			}
		})
	}
	return connections, nil
}

// eachPair visits the pairs that have a workload in them, joining neighbouring address ranges whose cells are equal.
func eachPair[Cell comparable](peers []model.Peer, at func(from, to int) Cell, visit func(Pair, Cell)) {
	workloads := slices.IndexFunc(peers, func(p model.Peer) bool { return p.Range.IsValid() })
	ipv6 := peers[workloads].Endpoint.IPv6
	eachRange := func(cell func(int) Cell, pair func(addresses string) Pair) {
		for first, i := workloads, workloads; i < len(peers); i++ {
			if i+1 == len(peers) || cell(i+1) != cell(i) {
				visit(pair(netipx.IPRangeFrom(peers[first].Range.From(), peers[i].Range.To()).String()), cell(i))
				first = i + 1
			}
		}
	}
	for w, workload := range peers[:workloads] {
		for to := range workloads {
			if to != w {
				visit(Pair{workload.Name, peers[to].Name, ipv6}, at(w, to))
			}
		}
		eachRange(func(i int) Cell { return at(w, i) }, func(addresses string) Pair { return Pair{workload.Name, addresses, ipv6} })
	}
	for w, workload := range peers[:workloads] {
		eachRange(func(i int) Cell { return at(i, w) }, func(addresses string) Pair { return Pair{addresses, workload.Name, ipv6} })
	}
}
