// Package ibmsim simulates IBM Cloud over HTTP on loopback, for tests and demos.
// IBM's unmodified SDKs talk to it.
//
// It serves IAM, VPC, the catalogue, tagging and IKS as IBM documents them,
// the awkward parts included: tokens expire, lists come in pages, names are
// unique, quotas and subnets run out, an instance can fail after its create was
// accepted, and deletes take time. What IBM leaves open is a switch in
// [Variants]. [Faults] adds seeded failures and latency.
//
// It was written from documentation and public reports, and has not been
// compared with a live account. Its prices are illustrative.
package ibmsim
