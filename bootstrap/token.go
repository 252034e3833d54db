package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
)

// TokenGroup is the group of every token from IssueToken. Bind it to the ClusterRole
// system:node-bootstrapper, and to nothing that approves certificates.
const TokenGroup = "system:bootstrappers:joinery"

// Token is a bootstrap token. It prints and marshals without its secret. It is immutable.
type Token struct {
	id string
	// A pointer, so that printing a struct that holds a Token cannot show it either.
	secret *string
}

// ParseToken reads a token in the form "abcdef.0123456789abcdef". Its error does not repeat the text.
func ParseToken(text string) (Token, error) {
	text = strings.TrimSpace(text)
	if !tokenutil.IsValidBootstrapToken(text) {
		return Token{}, errors.New("a join token is 6 lower-case letters or digits, a dot, and 16 more")
	}
	id, secret, _ := strings.Cut(text, ".")
	return Token{id, &secret}, nil
}

// ID returns the token's public half, or "" for the zero Token.
func (t Token) ID() string { return t.id }

// Reveal returns the whole token.
func (t Token) Reveal() string {
	if t.secret == nil {
		return ""
	}
	return t.id + "." + *t.secret
}

// String returns the token with its secret hidden.
func (t Token) String() string { return t.id + ".<hidden>" }

// TokenSecrets is the Secrets of kube-system, as CoreV1().Secrets("kube-system") returns them. Nothing is ever read.
type TokenSecrets interface {
	Create(ctx context.Context, secret *corev1.Secret, options metav1.CreateOptions) (*corev1.Secret, error)
	Delete(ctx context.Context, name string, options metav1.DeleteOptions) error
}

// TokenRequest asks for one node's token.
type TokenRequest struct {
	// NodeName is the only name for which ReviewCSR will accept the token.
	NodeName string
	// TTL must outlast the slowest boot. The default is one hour.
	TTL time.Duration
	// Owner, if set, takes the token's Secret with it when it is deleted.
	Owner *metav1.OwnerReference
	// Now defaults to time.Now.
	Now func() time.Time
}

// IssueToken creates a new token. Earlier ones for the same node stay valid, since a machine may already hold one.
func IssueToken(ctx context.Context, secrets TokenSecrets, request TokenRequest) (Token, error) {
	if causes := validation.IsDNS1123Subdomain(request.NodeName); len(causes) > 0 {
		return Token{}, fmt.Errorf("node name %q: %s", request.NodeName, strings.Join(causes, "; "))
	}
	if request.Now == nil {
		request.Now = time.Now
	}
	text, err := tokenutil.GenerateBootstrapToken()
	if err != nil {
		return Token{}, fmt.Errorf("generating a join token: %w", err)
	}
	token, err := ParseToken(text)
	if err != nil {
		return Token{}, err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: tokenutil.BootstrapTokenSecretName(token.id)},
		Type:       tokenapi.SecretTypeBootstrapToken,
		Data: map[string][]byte{
			tokenapi.BootstrapTokenIDKey:               []byte(token.id),
			tokenapi.BootstrapTokenSecretKey:           []byte(*token.secret),
			tokenapi.BootstrapTokenDescriptionKey:      []byte("Joins the node " + request.NodeName),
			tokenapi.BootstrapTokenExpirationKey:       []byte(request.Now().Add(cmp.Or(request.TTL, time.Hour)).UTC().Format(time.RFC3339)),
			tokenapi.BootstrapTokenUsageAuthentication: []byte("true"),
			tokenapi.BootstrapTokenExtraGroupsKey:      []byte(TokenGroup + "," + nodeGroup(request.NodeName)),
		},
	}
	if request.Owner != nil {
		secret.OwnerReferences = []metav1.OwnerReference{*request.Owner}
	}
	if _, err := secrets.Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return Token{}, fmt.Errorf("storing the join token of %s: %w", request.NodeName, err)
	}
	return token, nil
}

// RevokeToken deletes the token with the given ID. One that is already gone is no error.
func RevokeToken(ctx context.Context, secrets TokenSecrets, id string) error {
	if err := secrets.Delete(ctx, tokenutil.BootstrapTokenSecretName(id), metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting join token %s: %w", id, err)
	}
	return nil
}

const nodeGroupPrefix = TokenGroup + ":node:"

// nodeGroup ties a token to a node. The API server copies a requester's groups into
// its certificate requests, so an approver needs no access to Secrets. Groups cannot hold dots.
func nodeGroup(nodeName string) string {
	return nodeGroupPrefix + strings.ReplaceAll(nodeName, ".", ":")
}
