package nsxsim

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/http"
	"time"
)

// handler serves a caller who is known. The principal is empty for a user.
type handler func(w http.ResponseWriter, r *http.Request, principal string)

func (s *Server) authenticated(handle handler) http.Handler {
	encode := func(user string) string { return base64.StdEncoding.EncodeToString([]byte(user + ":" + Password)) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var principal string
		if certificates := r.TLS.PeerCertificates; len(certificates) > 0 {
			principal = s.principals[string(certificates[0].Raw)]
		}
		header := r.Header.Get("Authorization")
		if principal == "" && !s.tokens[r.Header.Get("csp-auth-token")] && header != "Basic "+encode(Username) && header != "Remote "+encode(RemoteUsername) {
			refuse(w, http.StatusForbidden, 403, "The credentials were incorrect or the account is locked.")
			return
		}
		if _, found := s.gateways[r.PathValue("gateway")]; !found && r.PathValue("gateway") != "" {
			notFound(w, r)
			return
		}
		handle(w, r, principal)
	})
}

// AddPrincipal registers a principal identity, and returns its self-signed certificate and its key as PEM.
// Routes that it writes are protected from everyone else.
func (s *Server) AddPrincipal(name string) (certificate, key []byte, err error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().AddDate(1, 0, 0), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	der, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.principals[string(der)] = name
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), nil
}

// ExpireTokens ends every access token that was issued so far.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

func (s *Server) exchangeToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	if given := r.PostFormValue("refresh_token"); given != VMCToken {
		// It repeats the token, as a careless service might, so that tests can see that a client does not.
		reply(w, http.StatusBadRequest, map[string]string{"message": "invalid_grant: invalid refresh token " + given})
		return
	}
	token := rand.Text()
	s.tokens[token] = true
	reply(w, http.StatusOK, struct {
		Token   string `json:"access_token"`
		Seconds int    `json:"expires_in"`
	}{token, 1799})
}
