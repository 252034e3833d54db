// Package soak holds the provider's runs under load and faults: `make soak` and `make bench`.
// An ordinary test run has one small seed of the soak.
package soak
