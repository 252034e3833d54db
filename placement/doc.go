// Package placement chooses the zone and subnet for a new node.
//
// A [Placer] counts the nodes that exist and the launches in flight, so that
// concurrent callers neither herd into one zone nor overdraw a subnet whose
// count at the cloud lags behind. It holds nothing that cannot be rebuilt:
// after a restart, call [Placer.SetSubnets] and [Placer.Add] again.
package placement
