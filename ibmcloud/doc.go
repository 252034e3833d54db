// Package ibmcloud talks to IBM Cloud through IBM's own SDKs, and returns
// Joinery's types. It is the only package that imports those SDKs.
//
// A [Client] adds what a controller needs and the SDKs leave out: lists are
// whole or an error, calls are rate-limited and retried with Retry-After
// honoured, errors are typed, and a create is never repeated blindly.
// Package ibmsim is a server to test against.
package ibmcloud
