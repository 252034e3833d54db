// Package instancetype chooses the machine for a node.
//
// A [Catalog] holds a region's types in order of price. [Catalog.Select] returns those that
// meet some [Requirements], [Catalog.Check] says why none does, and [Catalog.CheapestFleet]
// finds the cheapest set of machines for a total. [Overhead] says how much of a type is
// left for pods, and [Shortages] remembers what the cloud ran out of.
//
// A catalogue comes from files ([ReadProfiles], [ReadPrices]), from the [BuiltIn] table, whose
// prices are dated estimates, or from a [Source], which keeps one fresh from a [Cloud] such as
// package ibmcloud's client. An unknown price is never the cheapest and never passes a limit.
//
// Types that do not say otherwise are plain values, safe for concurrent use as long as nobody changes them.
package instancetype
