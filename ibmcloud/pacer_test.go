package ibmcloud_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/joinery/joinery/ibmcloud"
)

// limitedService accepts creates at a rate that it does not tell. It runs on synctest's clock, so these tests take no real time.
type limitedService struct {
	limiter    *rate.Limiter
	retryAfter bool
	latency    time.Duration
	// strays is the share of creates that get a 429 whatever their rate.
	strays float64

	mu                    sync.Mutex
	random                *rand.Rand
	token                 int
	creates, refused, old int
}

func (s *limitedService) RoundTrip(request *http.Request) (*http.Response, error) {
	status, body := s.answer(request)
	header := http.Header{"Content-Type": {"application/json"}}
	if status == http.StatusTooManyRequests && s.retryAfter {
		header.Set("Retry-After", "1")
	}
	if request.URL.Path != "/identity/token" { // The SDK holds a mutex during that call, which stops synctest's clock.
		time.Sleep(s.latency)
	}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: request}, nil
}

func (s *limitedService) answer(request *http.Request) (status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case request.URL.Path == "/identity/token":
		return http.StatusOK, fmt.Sprintf(`{"access_token":"%d","expires_in":3600,"expiration":99999999999}`, s.token)
	case request.Header.Get("Authorization") != fmt.Sprint("Bearer ", s.token):
		s.old++
		return http.StatusUnauthorized, "{}"
	case request.Method != http.MethodPost:
		return http.StatusOK, `{"instances":[]}`
	}
	if s.creates++; s.random.Float64() < s.strays || !s.limiter.Allow() {
		s.refused++
		return http.StatusTooManyRequests, "{}"
	}
	return http.StatusCreated, `{"id":"0717_1"}`
}

func (s *limitedService) connect(t *testing.T) *ibmcloud.Client {
	t.Helper()
	s.random = rand.New(rand.NewPCG(1, 1)) //nolint:gosec // Repeatable on purpose.
	client, err := ibmcloud.New(ibmcloud.Options{Region: "eu-de", APIKey: "secret", Endpoints: ibmcloud.EndpointsAt("http://127.0.0.1"), Transport: s})
	require.NoError(t, err)
	return client
}

// createAll asks for n instances at once, and returns how long that took.
func createAll(t *testing.T, client *ibmcloud.Client, n int) time.Duration {
	t.Helper()
	start := time.Now()
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			_, err := client.CreateInstance(t.Context(), ibmcloud.InstanceSpec{Name: fmt.Sprint("web-", i), VPC: "vpc"})
			assert.NoError(t, err)
		})
	}
	all.Wait()
	return time.Since(start)
}

func TestClientFindsALimitThatItIsNotTold(t *testing.T) {
	for name, c := range map[string]struct {
		perSecond, burst int
		retryAfter       bool
		latency          time.Duration
	}{
		"5 a second":                   {5, 5, true, 0},
		"5 a second, no Retry-After":   {5, 5, false, 50 * time.Millisecond},
		"10 a second":                  {10, 10, true, 50 * time.Millisecond},
		"5 a second, slow replies":     {5, 5, true, 700 * time.Millisecond},
		"5 a second after a big burst": {5, 100, false, 50 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				service := &limitedService{limiter: rate.NewLimiter(rate.Limit(c.perSecond), c.burst), retryAfter: c.retryAfter, latency: c.latency}
				took := createAll(t, service.connect(t), 1000)
				t.Logf("%.0f s, and %d of %d creates refused", took.Seconds(), service.refused, service.creates)
				assert.LessOrEqual(t, took.Seconds(), 1.15*1000/float64(c.perSecond))
				assert.LessOrEqual(t, float64(service.refused)/float64(service.creates), 0.05)
			})
		})
	}
}

func TestStrayRefusalsDoNotStrangleTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		took := createAll(t, (&limitedService{limiter: rate.NewLimiter(rate.Inf, 0), strays: 0.05}).connect(t), 1000)
		assert.Less(t, took, 5*time.Minute)
	})
}

func TestPaceRecoversWhenTheLimitIsLifted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := &limitedService{limiter: rate.NewLimiter(1, 1)}
		client := service.connect(t)
		createAll(t, client, 100)
		service.limiter.SetLimit(rate.Inf)
		assert.Less(t, createAll(t, client, 1000), 2*time.Minute, "50 seconds at the full rate")
	})
}

func TestWaitingCreatesDelayNeitherListsNorDeletesAndTakeTheNewestToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := &limitedService{limiter: rate.NewLimiter(rate.Inf, 0)}
		client := service.connect(t)
		var creating sync.WaitGroup
		creating.Go(func() { createAll(t, client, 200) })
		time.Sleep(2 * time.Second)

		start := time.Now()
		_, err := client.Instances(t.Context(), "vpc")
		require.NoError(t, err)
		require.NoError(t, client.DeleteInstance(t.Context(), "0717_1"))
		assert.LessOrEqual(t, time.Since(start), 250*time.Millisecond)

		service.mu.Lock()
		service.token++
		service.mu.Unlock()
		creating.Wait()
		assert.Equal(t, 1, service.old, "only one request goes with the revoked token")
	})
}
