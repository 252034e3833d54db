package bootstrap

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
)

// ErrNotServingRequest means that a certificate request is not a node's for its serving certificate. Leave it to others.
var ErrNotServingRequest = errors.New("the request is not a node's for a serving certificate")

// ServingIdentity is what a node's serving certificate may claim. Take it from
// the cloud or an inventory, never from the Node, whose addresses the kubelet writes itself.
type ServingIdentity struct {
	// NodeName is allowed as a DNS name too.
	NodeName  string
	DNSNames  []string
	Addresses []netip.Addr
}

// ServingRequester returns the node that asks for a serving certificate, so that its identity can be looked up.
func ServingRequester(csr *certificatesv1.CertificateSigningRequest) (nodeName string, ok bool) {
	nodeName, isNode := strings.CutPrefix(csr.Spec.Username, nodeUserPrefix)
	if !isNode || nodeName == "" || csr.Spec.SignerName != certificatesv1.KubeletServingSignerName || !slices.Contains(csr.Spec.Groups, nodesGroup) {
		return "", false
	}
	return nodeName, true
}

// ReviewServingCSR returns nil only for a request to approve: that node's own, for a serving
// certificate with no name or address but those allowed. Any error but ErrNotServingRequest is a reason to deny.
func ReviewServingCSR(csr *certificatesv1.CertificateSigningRequest, allowed ServingIdentity) error {
	requester, ok := ServingRequester(csr)
	if !ok {
		return ErrNotServingRequest
	}
	request, err := parseRequest(csr)
	switch {
	case err != nil:
		return err
	case requester != allowed.NodeName:
		return fmt.Errorf("the request is from node %s, not %s", requester, allowed.NodeName)
	case request.Subject.CommonName != csr.Spec.Username:
		return fmt.Errorf("node %s asks for the name %q", requester, request.Subject.CommonName)
	case len(request.EmailAddresses)+len(request.URIs) > 0:
		return errors.New("the request asks for an email address or a URI")
	case len(request.DNSNames)+len(request.IPAddresses) == 0:
		return errors.New("the request has no DNS name or address")
	}
	for _, name := range request.DNSNames {
		if !slices.ContainsFunc(append([]string{allowed.NodeName}, allowed.DNSNames...), func(own string) bool { return strings.EqualFold(own, name) }) {
			return fmt.Errorf("%q is not a name of node %s", name, requester)
		}
	}
	for _, ip := range request.IPAddresses {
		address, _ := netip.AddrFromSlice(ip)
		if !slices.ContainsFunc(allowed.Addresses, func(own netip.Addr) bool { return own.Unmap() == address.Unmap() }) {
			return fmt.Errorf("%s is not an address of node %s", ip, requester)
		}
	}
	return checkRights(csr, request, certificatesv1.UsageServerAuth)
}
