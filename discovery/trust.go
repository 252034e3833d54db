package discovery

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
)

type bundle []*x509.Certificate

func (b bundle) holds(other bundle) bool {
	return !slices.ContainsFunc(other, func(c *x509.Certificate) bool { return !slices.ContainsFunc(b, c.Equal) })
}

func (b bundle) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range b {
		pool.AddCert(certificate)
	}
	return pool
}

// trust chooses the CA bundle, and holds the server's certificate against it.
func (r *resolver) trust() {
	c := &r.cluster
	chosen := r.chooseBundle()
	if chosen.source == "" {
		if r.options.CABundle == "" {
			r.report.AddError("discovery.ca-unknown", "caBundle", "no CA certificate was found in "+rootCA+" or "+clusterInfo,
				r.fixFor(override("CABundle", "ca-file"), "ConfigMap "+clusterInfo+" or a kubeconfig", rootCA, clusterInfo))
		}
		return
	}
	c.Sources["caBundle"] = chosen.source
	var lastExpiry time.Time
	for _, ca := range chosen.value {
		// Encoded afresh, so that nothing else in the text, such as a key, can reach a node.
		c.CABundle += string(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: ca.Raw}))
		c.CACertHashes = append(c.CACertHashes, fmt.Sprintf("sha256:%x", sha256.Sum256(ca.RawSubjectPublicKeyInfo)))
		if ca.NotAfter.After(lastExpiry) {
			lastExpiry = ca.NotAfter
		}
	}
	if r.options.Now().After(lastExpiry) {
		r.report.AddError("discovery.ca-expired", "caBundle", "every certificate from "+chosen.source+" had expired by "+lastExpiry.UTC().Format(time.DateOnly),
			"rotate the cluster's CA, or save the cluster again if that was done")
		return
	}

	switch err := r.verifyServer(chosen.value); {
	case r.options.SkipCertificateCheck || !r.live:
	case len(r.serverChain) == 0:
		r.report.AddInfo("discovery.certificate-unchecked", "apiServerEndpoints",
			"the client's connection shows no certificate, so no endpoint was checked against one", "")
	case err != nil:
		r.report.AddWarning("discovery.certificate-untrusted", "caBundle",
			fmt.Sprintf("the bundle from %s does not vouch for the certificate that this client was shown (%v), so no endpoint was checked against it", chosen.source, err),
			"this is normal through a proxy that ends TLS; otherwise nodes will refuse the API server, so "+override("CABundle", "ca-file"))
	default:
		r.certificateTrusted = true
		c.APIServerNames = slices.Clone(r.serverChain[0].DNSNames)
		for _, address := range r.serverChain[0].IPAddresses {
			c.APIServerNames = append(c.APIServerNames, address.String())
		}
		c.Sources["apiServerNames"] = sourceCertificate
	}
}

const sourceCertificate = "API server's certificate"

// chooseBundle never merges two bundles, since one may be stale and hold a CA that was retired.
func (r *resolver) chooseBundle() (chosen sourced[bundle]) {
	candidates := []sourced[string]{from(r.options.CABundle, sourceOverride)}
	if r.options.CABundle == "" {
		candidates = []sourced[string]{
			from(r.configMaps[rootCA]["ca.crt"], r.rootCASource),
			from(string(r.published.value.current().CA), r.published.source),
			from(string(r.kubeconfig.value.current().CA), r.kubeconfig.source),
		}
	}
	for _, candidate := range candidates {
		if candidate.value == "" {
			continue
		}
		certificates, err := cert.ParseCertsPEM([]byte(candidate.value))
		switch next := from(bundle(certificates), candidate.source); {
		case err != nil:
			r.malformed(candidate.source, "the CA bundle is not PEM certificates")
		case chosen.source == "":
			chosen = next
		case chosen.value.holds(next.value):
		default:
			other := next
			// During a rotation one source has both CAs before the other does.
			if next.value.holds(chosen.value) || r.verifyServer(chosen.value) != nil && r.verifyServer(next.value) == nil {
				chosen, other = next, chosen
			}
			r.report.AddWarning("discovery.ca-mismatch", "caBundle", "the CA bundle from "+chosen.source+" is used, and that from "+other.source+" differs",
				"finish the CA's rotation, or "+override("CABundle", "ca-file"))
		}
	}
	return chosen
}

// verifyServer has nothing to object to when no certificate was seen.
func (r *resolver) verifyServer(roots bundle) error {
	if len(r.serverChain) == 0 {
		return nil
	}
	_, err := r.serverChain[0].Verify(x509.VerifyOptions{
		Roots: roots.pool(), Intermediates: bundle(r.serverChain[1:]).pool(), CurrentTime: r.options.Now(),
	})
	return err
}
