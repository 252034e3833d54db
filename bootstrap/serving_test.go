package bootstrap_test

import (
	"crypto/ed25519"
	"crypto/x509/pkix"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery/bootstrap"
)

func TestServingCertificateMayClaimOnlyWhatIsTheNodes(t *testing.T) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	type ask struct {
		user, commonName, group, dnsName, address string
		usage                                     certificatesv1.KeyUsage
	}
	review := func(change func(*ask)) error {
		a := ask{"system:node:web-1", "system:node:web-1", "system:nodes", "web-1", "10.0.0.5", certificatesv1.UsageServerAuth}
		change(&a)
		request, err := cert.MakeCSR(key, &pkix.Name{CommonName: a.commonName, Organization: []string{a.group}}, []string{a.dnsName}, []net.IP{net.ParseIP(a.address)})
		require.NoError(t, err)
		return bootstrap.ReviewServingCSR(&certificatesv1.CertificateSigningRequest{Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: request, SignerName: certificatesv1.KubeletServingSignerName, Username: a.user, Groups: []string{"system:nodes"}, Usages: []certificatesv1.KeyUsage{a.usage},
		}}, bootstrap.ServingIdentity{NodeName: "web-1", DNSNames: []string{"web-1.internal"}, Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.5")}})
	}
	assert.NoError(t, review(func(*ask) {}))
	assert.NoError(t, review(func(a *ask) { a.dnsName = "WEB-1.internal" }))
	assert.ErrorIs(t, review(func(a *ask) { a.user = "ann" }), bootstrap.ErrNotServingRequest)
	for want, change := range map[string]func(*ask){
		"from node web-2":   func(a *ask) { a.user, a.commonName = "system:node:web-2", "system:node:web-2" },
		"asks for the name": func(a *ask) { a.commonName = "system:node:web-2" },
		"groups":            func(a *ask) { a.group = "system:masters" },
		"not a name":        func(a *ask) { a.dnsName = "kubernetes" },
		"not an address":    func(a *ask) { a.address = "10.0.0.4" },
		"usages":            func(a *ask) { a.usage = certificatesv1.UsageClientAuth },
	} {
		assert.ErrorContains(t, review(change), want)
	}
}
