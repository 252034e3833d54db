package bootstrap_test

import (
	"context"
	"crypto/ed25519"
	"crypto/x509/pkix"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery/bootstrap"
)

type secretStore map[string]*corev1.Secret

func (s secretStore) Create(_ context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (*corev1.Secret, error) {
	s[secret.Name] = secret
	return secret, nil
}

func (s secretStore) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	delete(s, name)
	return nil
}

func TestTokenNeverPrintsItsSecret(t *testing.T) {
	config := sampleConfig()
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v", config, config, config), "0123456789abcdef")
}

func TestTokenIsGoodForOneNodeOnly(t *testing.T) {
	store := secretStore{}
	token, err := bootstrap.IssueToken(t.Context(), store, bootstrap.TokenRequest{
		NodeName: "web.a", TTL: 50 * time.Minute, Now: func() time.Time { return time.Unix(0, 0) },
	})
	require.NoError(t, err)
	data := store["bootstrap-token-"+token.ID()].Data
	assert.Equal(t, "1970-01-01T00:50:00Z", string(data["expiration"]))

	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	request := func(name, group string, dnsNames ...string) *certificatesv1.CertificateSigningRequest {
		pem, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + name, Organization: []string{group}}, dnsNames, nil)
		require.NoError(t, err)
		return &certificatesv1.CertificateSigningRequest{Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: pem, SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Username: "system:bootstrap:" + token.ID(), Groups: strings.Split(string(data["auth-extra-groups"]), ","),
		}}
	}

	joiner, err := bootstrap.ReviewCSR(request("web.a", "system:nodes"))
	require.NoError(t, err)
	assert.Equal(t, "web.a", joiner.NodeName)
	assert.Equal(t, token.ID(), joiner.TokenID)
	assert.Len(t, joiner.KeyHash, 64)

	otherSigner := request("web.a", "system:nodes")
	otherSigner.Spec.SignerName = certificatesv1.KubeAPIServerClientSignerName
	for cause, csr := range map[string]*certificatesv1.CertificateSigningRequest{
		"token is for node web.a": request("web:a", "system:nodes"),
		"groups":                  request("web.a", "system:masters"),
		"alternative names":       request("web.a", "system:nodes", "kubernetes"),
		"signer":                  otherSigner,
	} {
		_, err := bootstrap.ReviewCSR(csr)
		require.ErrorContains(t, err, cause)
	}

	foreign := request("web.a", "system:nodes")
	foreign.Spec.Groups = []string{"system:bootstrappers:kubeadm:default-node-token"}
	_, err = bootstrap.ReviewCSR(foreign)
	require.ErrorIs(t, err, bootstrap.ErrNotOurToken)

	require.NoError(t, bootstrap.RevokeToken(t.Context(), store, token.ID()))
	assert.Empty(t, store)
}
