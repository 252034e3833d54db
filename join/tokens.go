package join

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/joinery/joinery/bootstrap"
)

// Tokens gives every attempt at one launch the same token, since a create whose reply was lost may have made the
// machine. After a restart there is a second token, and the first stays valid. It is safe for concurrent use.
type Tokens struct {
	// Secrets are those of kube-system.
	Secrets bootstrap.TokenSecrets

	issuing singleflight.Group
	mu      sync.Mutex
	byNode  map[string]issuedToken
}

type issuedToken struct {
	token bootstrap.Token
	// reuseUntil is halfway to its expiry, which leaves a machine time to boot.
	reuseUntil time.Time
}

// For returns the token for the request's node, and issues one if there is none with half its life left.
// The [Approver] revokes it.
func (t *Tokens) For(ctx context.Context, request bootstrap.TokenRequest) (bootstrap.Token, error) {
	if t.Secrets == nil {
		return bootstrap.Token{}, errors.New("join.Tokens needs Secrets")
	}
	result, err, _ := t.issuing.Do(request.NodeName, func() (any, error) { return t.reuseOrIssue(ctx, request) })
	token, _ := result.(bootstrap.Token)
	return token, err
}

func (t *Tokens) reuseOrIssue(ctx context.Context, request bootstrap.TokenRequest) (bootstrap.Token, error) {
	now := time.Now()
	if request.Now != nil {
		now = request.Now()
	}
	t.mu.Lock()
	issued := t.byNode[request.NodeName]
	t.mu.Unlock()
	if now.Before(issued.reuseUntil) {
		return issued.token, nil
	}
	request.TTL = cmp.Or(request.TTL, time.Hour)
	token, err := bootstrap.IssueToken(ctx, t.Secrets, request)
	if err != nil {
		return bootstrap.Token{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byNode == nil {
		t.byNode = map[string]issuedToken{}
	}
	t.byNode[request.NodeName] = issuedToken{token: token, reuseUntil: now.Add(request.TTL / 2)}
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
