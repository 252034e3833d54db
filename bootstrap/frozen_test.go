package bootstrap_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/test/frozen"
)

type frozenJoin struct {
	Node    string                                   `json:"node"`
	Secret  corev1.Secret                            `json:"secret"`
	Request certificatesv1.CertificateSigningRequest `json:"request"`
}

// A machine can be booting while the controller is upgraded, or while replicas of two releases run.
func TestFrozenTokenIsStillApprovedRevokedAndIssuedAlike(t *testing.T) {
	for _, stored := range frozen.Values[frozenJoin](t, ".", "join-*") {
		joiner, err := bootstrap.ReviewCSR(&stored.Request)
		require.NoError(t, err)
		assert.Equal(t, stored.Node, joiner.NodeName)

		store := secretStore{stored.Secret.Name: &stored.Secret}
		require.NoError(t, bootstrap.RevokeToken(t.Context(), store, joiner.TokenID))
		assert.Empty(t, store)

		token, err := bootstrap.IssueToken(t.Context(), store, bootstrap.TokenRequest{NodeName: stored.Node})
		require.NoError(t, err)
		issued := store["bootstrap-token-"+token.ID()]
		require.NotNil(t, issued)
		assert.Equal(t, stored.Secret.StringData["auth-extra-groups"], string(issued.Data["auth-extra-groups"]))
	}
}
