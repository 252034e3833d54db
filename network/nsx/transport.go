package nsx

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/time/rate"
)

// NSX's own error codes.
const (
	codeRateLimited   = 102
	codeNeedsOverride = 289
)

// Error is a refusal from NSX.
type Error struct {
	// Status is the HTTP status, and Code is NSX's error_code if it gave one.
	Status, Code int
	Message      string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("HTTP %d: %s", e.Status, e.Message)
	if e.Code != 0 {
		text += fmt.Sprintf(" (NSX error %d)", e.Code)
	}
	return text
}

func isStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*Error](err)
	for _, status := range statuses {
		if ok && refusal.Status == status {
			return true
		}
	}
	return false
}

// newError reads NSX's JSON, or the plain text that it and its proxies sometimes send.
func newError(status int, body []byte) *Error {
	var reply struct {
		Code    int    `json:"error_code"`
		Message string `json:"error_message"`
		Related []struct {
			Message string `json:"error_message"`
		} `json:"related_errors"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.Message == "" {
		reply.Message = fmt.Sprintf("%.200s", strings.Join(strings.Fields(string(body)), " "))
	}
	for _, related := range reply.Related {
		reply.Message += "; " + related.Message
	}
	if reply.Message == "" {
		reply.Message = http.StatusText(status)
	}
	return &Error{Status: status, Code: reply.Code, Message: reply.Message}
}

// newHTTPClient retries every method, since each call that is made here can be repeated.
func newHTTPClient(options Options, settings *tls.Config) *retryablehttp.Client {
	const longestWait = 30 * time.Second
	limiter := rate.NewLimiter(rate.Limit(options.RequestsPerSecond), max(1, int(options.RequestsPerSecond)))
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: settings, IdleConnTimeout: longestWait}
	return &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport: pacer{transport, limiter}, Timeout: options.Timeout,
			// Following a redirect would hand the token to wherever it points.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: options.MaxAttempts - 1, RetryWaitMin: options.RetryWait, RetryWaitMax: longestWait,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry:   shouldRetry,
		Backoff: func(first, longest time.Duration, attempt int, response *http.Response) time.Duration {
			return min(retryablehttp.DefaultBackoff(first, longest, attempt, response), longest)
		},
	}
}

// shouldRetry reads the reply first, so that one cut short is retried like a lost one.
func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	const largestReply = 64 << 20
	if err == nil {
		body, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
		_ = response.Body.Close() // It was only read.
		response.Body = io.NopCloser(bytes.NewReader(body))
		if err != nil {
			return ctx.Err() == nil, err
		}
		if response.StatusCode >= http.StatusBadRequest && newError(response.StatusCode, body).Code == codeRateLimited {
			return true, nil
		}
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

type pacer struct {
	*http.Transport
	limiter *rate.Limiter
}

func (p pacer) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return p.Transport.RoundTrip(request)
}

// send returns the body of any 2xx reply, since NSX's versions differ on 200 and 204.
func send(ctx context.Context, client *retryablehttp.Client, method, url string, header http.Header, body []byte) ([]byte, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			err = fmt.Errorf("%w; give the server's CA with NSXT_ROOT_CA_DATA_B64 or --ca-file, and use a name that its certificate has", err)
		}
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		return nil, newError(response.StatusCode, reply)
	}
	return reply, err
}
