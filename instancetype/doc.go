// Package instancetype chooses the machine for a node.
//
// A [Catalog] holds a region's types in order of price, and [Catalog.Select]
// returns those that meet some [Requirements]. [Overhead] says how much of a
// type is left for pods, and [Shortages] remembers what the cloud ran out of.
//
// Nothing here does I/O. Package ibmcloud reads types and prices from IBM Cloud.
package instancetype
