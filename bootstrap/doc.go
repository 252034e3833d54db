// Package bootstrap turns cluster facts and node settings into the user data
// that makes a machine join, and issues the credentials that it joins with.
//
// [Render] is a pure function that returns MIME multi-part cloud-init.
// [IssueToken] creates a join token that is good for one node name, and
// [ReviewCSR] decides whether a certificate request is that node's.
// [ReviewServingCSR] does the same for a kubelet's serving certificate.
package bootstrap
