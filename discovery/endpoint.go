package discovery

import (
	"cmp"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	fixAddress     = "use the API server's address inside the nodes' network"
	fixPlaceholder = "replace it with the API server's address"
	fixCertificate = "use a name that the certificate has, or add this one (kubeadm's apiServer.certSANs, k3s's tls-san) and renew the certificate"
)

var (
	// placeholder matches what manuals and templates leave for the reader to fill in.
	placeholder = regexp.MustCompile(`[<>{}$]|\b([A-Z]+_)*(IP|HOST|HOSTNAME|ADDRESS|ENDPOINT|PORT)\b|(?i:change[-_]?me|replace[-_]?me|//your[-_]|\bx+\.x+\b)`)
	// privateURLParts are the parts of a URL that can hold a secret.
	privateURLParts = regexp.MustCompile(`^(\w+://)?.*@|[?#].*$`)
	dottedNumbers   = regexp.MustCompile(`^[0-9.]+$`)
	// carrierNAT is not private by RFC 1918, and not routed on the internet either.
	carrierNAT = netip.MustParsePrefix("100.64.0.0/10")
)

// endpoint is an API server's URL. Its address is valid if its host is an IP address.
type endpoint struct {
	host    string
	address netip.Addr
	port    uint16
}

func (e endpoint) hasAddressOf(server netip.AddrPort) bool { return server.Addr() == e.address }

// flaw is why a new node could not use an endpoint. Its cause follows the endpoint in a sentence.
type flaw struct{ code, cause, fix string }

func redact(text string) string { return privateURLParts.ReplaceAllString(text, "$1") }

func parseEndpoint(text string) (endpoint, *flaw) {
	invalid := func(cause string) (endpoint, *flaw) {
		return endpoint{}, &flaw{"discovery.endpoint-invalid", cause, "write it as https://HOST:PORT, with an IPv6 address in brackets"}
	}
	if redact(text) != text {
		return invalid("has a user or a query")
	}
	if placeholder.MatchString(text) {
		return endpoint{}, &flaw{"discovery.endpoint-placeholder", "is a placeholder", fixPlaceholder}
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" {
		return invalid("is not an https URL")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "443"), 10, 16)
	if err != nil || port == 0 {
		return invalid("has no valid port")
	}
	e := endpoint{host: strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), port: uint16(port)}
	address, err := netip.ParseAddr(e.host)
	e.address = address.Unmap()
	switch {
	case err != nil && (dottedNumbers.MatchString(e.host) || len(validation.IsDNS1123Subdomain(e.host)) > 0),
		address.Is6() && !strings.HasPrefix(u.Host, "["), e.address.IsMulticast(), e.address.IsLinkLocalUnicast():
		return invalid("has no valid host")
	}
	return e, nil
}

// checkEndpoint says why a new node could not use the endpoint, if that can be known without contacting it.
func (r *resolver) checkEndpoint(text string) (endpoint, *flaw) {
	e, problem := parseEndpoint(text)
	switch {
	case problem != nil:
		return e, problem
	case e.address.IsLoopback() || e.address.IsUnspecified() || e.host == "localhost" || e.host == "localhost.localdomain" || strings.HasSuffix(e.host, ".localhost"):
		return e, &flaw{"discovery.endpoint-loopback", "would be the node itself", fixAddress}
	case r.isService(e):
		return e, &flaw{"discovery.endpoint-cluster-ip", "is a Service's address, which works on a node only after it has joined", fixAddress}
	case r.certificateTrusted && r.serverChain[0].VerifyHostname(e.host) != nil && !r.isOneOfSeveralServers(e):
		return e, &flaw{
			"discovery.endpoint-not-in-certificate",
			"is not named in the API server's certificate, which has " + strings.Join(r.cluster.APIServerNames, ", "), fixCertificate,
		}
	}
	return e, nil
}

func (r *resolver) isServer(e endpoint) bool {
	return slices.ContainsFunc(r.cluster.APIServerAddresses, e.hasAddressOf)
}

// isOneOfSeveralServers excuses an address from the certificate that was seen: under kubeadm each server has its own.
func (r *resolver) isOneOfSeveralServers(e endpoint) bool {
	return r.isServer(e) && len(r.cluster.APIServerAddresses) > 1
}

func (r *resolver) isService(e endpoint) bool {
	if !e.address.IsValid() {
		name := strings.TrimSuffix(e.host, "."+cmp.Or(r.cluster.Domain, "cluster.local"))
		return name == "kubernetes.default" || strings.HasSuffix(name, ".svc") || strings.HasPrefix(name, "kubernetes.default.svc.")
	}
	inRange := slices.ContainsFunc(r.cluster.ServiceCIDRs, func(p netip.Prefix) bool { return p.Contains(e.address) })
	return slices.Contains(clusterIPs(r.apiService), e.address) || inRange && !r.isServer(e)
}

func (r *resolver) isPublic(e endpoint) bool {
	// Internal IPv6 networks commonly use global addresses.
	return e.address.IsGlobalUnicast() && !e.address.IsPrivate() && !carrierNAT.Contains(e.address) && (e.address.Is4() || !r.isServer(e))
}

// kubeadmWouldName reports whether kubeadm's configuration puts the endpoint's host in a server's certificate.
func (r *resolver) kubeadmWouldName(e endpoint) bool {
	shared := r.kubeadm.value.ControlPlaneEndpoint
	if host, _, err := net.SplitHostPort(shared); err == nil {
		shared = host
	}
	names := append([]string{shared}, r.kubeadm.value.APIServer.CertSANs...)
	for _, node := range r.nodes {
		if isControlPlane(node) {
			names = append(names, node.Name)
		}
	}
	var expected x509.Certificate
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			expected.IPAddresses = append(expected.IPAddresses, address)
		} else {
			expected.DNSNames = append(expected.DNSNames, name)
		}
	}
	// Any address may be a server's own when theirs are unknown.
	mayBeServer := r.isServer(e) || e.address.IsValid() && len(r.cluster.APIServerAddresses) == 0
	return mayBeServer || expected.VerifyHostname(e.host) == nil
}

func clusterIPs(service corev1.Service) (addresses []netip.Addr) {
	for _, text := range append([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs...) {
		if address, err := netip.ParseAddr(text); err == nil && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
