// Package placement chooses the zone and subnet for a new node.
//
// A [Placer] counts the nodes that exist and the launches in flight, so that
// concurrent callers neither herd into one zone nor overdraw a subnet whose
// count at the cloud lags behind. A [Request] names a [Strategy] and filters;
// the [Slot] that it gets says why, and so does a [Refusal]. A zone that keeps
// failing ([Placer.RecordFailure]) is avoided for a while.
//
// A Placer holds nothing that cannot be rebuilt: after a restart, call
// [Placer.SetSubnets], then [Placer.Add] for each machine that exists.
//
// A Placer and its slots are safe for concurrent use; the other types are plain values.
package placement
