package sandbox

import (
	"errors"
	"net/http"
	"sync/atomic"
)

var errKilled = errors.New("the provider has been killed")

// KillPoint says whether a provider dies at a request, which has taken effect and whose reply it will not see.
type KillPoint func(*http.Request) bool

// lifeline carries all of a provider's requests, to Kubernetes and to the cloud. Once it
// is cut, the provider can finish nothing and release nothing, as after SIGKILL.
type lifeline struct {
	cut, killed atomic.Bool
	point       atomic.Pointer[KillPoint]
	onCut       func()
}

// Kill ends the provider at once, with no clean-up.
func (p *Provider) Kill() { p.line.kill() }

// KillAt kills the provider at the first request from now on that the point names.
func (p *Provider) KillAt(point KillPoint) { p.line.point.Store(&point) }

func (l *lifeline) kill() {
	l.killed.Store(true)
	l.cut.Store(true)
	l.onCut()
}

func (l *lifeline) wrap(next http.RoundTripper) http.RoundTripper { return guarded{l, next} }

type guarded struct {
	*lifeline
	next http.RoundTripper
}

func (g guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.cut.Load() {
		if request.Body != nil {
			_ = request.Body.Close() // As a transport must.
		}
		return nil, errKilled
	}
	response, err := g.next.RoundTrip(request)
	if point := g.point.Load(); point != nil && err == nil && response.StatusCode < http.StatusBadRequest && (*point)(request) {
		g.kill()
		_ = response.Body.Close()
		return nil, errKilled
	}
	return response, err
}
