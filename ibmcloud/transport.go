package ibmcloud

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/time/rate"
)

const maxRetryWait = 30 * time.Second

func defaultTransport() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	transport := standard.Clone()
	transport.MaxIdleConnsPerHost = 32
	return transport
}

type notRepeatableKey struct{}

// notRepeatable marks a call that may be sent again only when it was certainly refused.
func notRepeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, notRepeatableKey{}, true)
}

// newHTTPClient returns the client for one service. The SDK's own retries are not used, since they repeat a POST.
func newHTTPClient(options Options, auth *authenticator) *http.Client {
	pacer := &pacer{
		next: options.Transport, timeout: options.Timeout,
		limiter: rate.NewLimiter(rate.Limit(options.RequestsPerSecond), max(1, int(options.RequestsPerSecond))),
	}
	retrying := &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: &reauthenticator{next: pacer, auth: auth}},
		RetryMax:     options.MaxAttempts - 1,
		RetryWaitMin: options.RetryWait,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			if ctx.Value(notRepeatableKey{}) != nil && (err != nil || response.StatusCode != http.StatusTooManyRequests) {
				return false, err
			}
			return retryablehttp.DefaultRetryPolicy(ctx, response, err)
		},
		// Retry-After is the pacer's job, because it concerns every caller.
		Backoff: func(first, _ time.Duration, attempt int, _ *http.Response) time.Duration {
			return backoff(first, attempt)
		},
	}
	return retrying.StandardClient()
}

// backoff doubles with each attempt, less up to a half so that callers spread out.
func backoff(first time.Duration, attempt int) time.Duration {
	wait := min(first<<min(attempt, 16), maxRetryWait)
	return wait - rand.N(wait/2+1) //nolint:gosec // Jitter.
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pacer spaces one service's requests out, holds them all while a Retry-After lasts, and bounds each one's time.
type pacer struct {
	next    http.RoundTripper
	limiter *rate.Limiter
	timeout time.Duration

	mu        sync.Mutex
	heldUntil time.Time
}

func (p *pacer) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.wait(request.Context()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), p.timeout)
	defer cancel()
	response, err := p.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	// Read here, so that a reply cut short is retried like any lost one.
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = bufferedBody{bytes.NewReader(body), body}

	if wait := retryAfter(response); wait > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		if until := time.Now().Add(wait); until.After(p.heldUntil) {
			p.heldUntil = until
		}
	}
	return response, nil
}

func (p *pacer) wait(ctx context.Context) error {
	for {
		if err := sleep(ctx, p.held()); err != nil {
			return err
		}
		if err := p.limiter.Wait(ctx); err != nil || p.held() <= 0 {
			return err
		}
	}
}

func (p *pacer) held() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.heldUntil)
}

// retryAfter reads either form of the header. It is capped, so that one odd reply cannot stop a controller for a day.
func retryAfter(response *http.Response) time.Duration {
	const longest = 5 * time.Minute
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longest)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), longest)
	}
	return 0
}

type bufferedBody struct {
	io.Reader
	whole []byte
}

func (bufferedBody) Close() error { return nil }

// reauthenticator sends a request again with a new token when its own was refused,
// which is safe for a create too. It tries twice, since tokens can be revoked in a row.
type reauthenticator struct {
	next http.RoundTripper
	auth *authenticator
}

func (r *reauthenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	for range 2 {
		if err != nil || r.auth == nil || !tokenRefused(response) {
			break
		}
		request = request.Clone(request.Context())
		if request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
		if r.auth.renew(request) != nil {
			break // The refusal stands, and the next call reports IAM's own error.
		}
		response, err = r.next.RoundTrip(request)
	}
	return response, err
}

func tokenRefused(response *http.Response) bool {
	body, _ := response.Body.(bufferedBody)
	return response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode == http.StatusForbidden && bytes.Contains(body.whole, []byte(`"token_invalid"`))
}
