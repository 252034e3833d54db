// Package preflight says, before a machine is paid for, whether a node would join the cluster.
//
// [Run] makes every check. Each is also a function of its own, for a caller who learns the facts one at a time.
// All are pure: they take values, and know no cloud's API.
package preflight
