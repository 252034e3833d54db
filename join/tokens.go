package join

import (
	"context"
	"sync"

	"github.com/joinery/joinery/bootstrap"
)

// Tokens gives every attempt at one launch the same token, since a create whose reply was lost may have made the
// machine. After a restart there is a second token, and the first stays valid. It is safe for concurrent use.
type Tokens struct {
	// Secrets are those of kube-system.
	Secrets bootstrap.TokenSecrets

	mu     sync.Mutex
	byNode map[string]bootstrap.Token
}

// For returns the token for the request's node, and issues one if there is none. The [Approver] revokes it.
func (t *Tokens) For(ctx context.Context, request bootstrap.TokenRequest) (bootstrap.Token, error) {
	t.mu.Lock()
	token, issued := t.byNode[request.NodeName]
	t.mu.Unlock()
	if issued {
		return token, nil
	}
	token, err := bootstrap.IssueToken(ctx, t.Secrets, request)
	if err != nil {
		return bootstrap.Token{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byNode == nil {
		t.byNode = map[string]bootstrap.Token{}
	}
	t.byNode[request.NodeName] = token
	return token, nil
}

// Has reports whether a launch of the node has been attempted and not yet forgotten.
func (t *Tokens) Has(nodeName string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, issued := t.byNode[nodeName]
	return issued
}

// Forget drops the token from memory, once the launch has succeeded or been given up. The token stays valid.
func (t *Tokens) Forget(nodeName string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byNode, nodeName)
}
