package nsxsim

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The credentials that every simulator accepts. Each is an Enterprise Admin's.
const (
	Username = "admin"
	// RemoteUsername is a user of Identity Manager, who needs the Remote scheme.
	RemoteUsername = "admin@corp.example"
	Password       = "simulated-password"
	VMCToken       = "simulated-api-token"
)

const (
	api       = "/policy/api/v1"
	tokenPath = "/csp/gateway/am/api/auth/api-tokens/authorize" //nolint:gosec // A path.
)

// Options shape the simulator.
type Options struct {
	_ [0]func() // Not comparable, so that any kind of field can be added.

	// PageSize is the most results in one reply. The default is NSX's, 1000.
	PageSize int
	// PollsToRealize is how often a written route is reported as unrealized.
	PollsToRealize int
}

// Server is a running simulator. It is safe for concurrent use.
type Server struct {
	// Host is the manager's address and port, and VMCAuthHost the host and path of the token exchange.
	Host, VMCAuthHost string
	// CA is the server's self-signed certificate, as PEM.
	CA []byte

	options Options
	http    *httptest.Server

	mu         sync.Mutex
	gateways   map[string]Gateway
	routes     map[string]map[string]*storedRoute // By gateway and ID.
	principals map[string]string                  // Names by certificate.
	tokens     map[string]bool
	faults     []Fault
	requests   []Request
}

// Request is a request that the simulator received.
type Request struct {
	// Path is without the query and "/policy/api/v1".
	Method, Path string
	// Overwrite reports whether it had X-Allow-Overwrite: true.
	Overwrite bool
}

// Start starts a simulator that has no gateways.
func Start(options Options) *Server {
	options.PageSize = cmp.Or(max(options.PageSize, 0), 1000)
	s := &Server{
		options: options, gateways: map[string]Gateway{}, routes: map[string]map[string]*storedRoute{},
		principals: map[string]string{}, tokens: map[string]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath, s.exchangeToken)
	const gateway = api + "/infra/tier-1s/{gateway}"
	for pattern, handle := range map[string]handler{
		"GET " + api + "/infra/tier-1s":                          s.listGateways,
		"GET " + gateway:                                         s.getGateway,
		"GET " + gateway + "/segments":                           s.listSegments,
		"GET " + api + "/infra/segments":                         s.listSegments,
		"GET " + api + "/infra/dhcp-server-configs/{id}":         s.getDHCPServer,
		"GET " + gateway + "/static-routes":                      s.listRoutes,
		"GET " + gateway + "/static-routes/{id}":                 s.getRoute,
		"PATCH " + gateway + "/static-routes/{id}":               s.patchRoute,
		"DELETE " + gateway + "/static-routes/{id}":              s.deleteRoute,
		"GET " + api + "/infra/realized-state/realized-entities": s.realizedEntities,
	} {
		mux.Handle(pattern, s.authenticated(handle))
	}
	s.http = httptest.NewUnstartedServer(s.withFaults(mux))
	s.http.TLS = &tls.Config{ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12}
	s.http.Config.ErrorLog = log.New(io.Discard, "", 0) // A refused handshake is the client's to report.
	s.http.StartTLS()
	s.Host = s.http.Listener.Addr().String()
	s.VMCAuthHost = s.Host + tokenPath
	s.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw})
	return s
}

// Close stops the simulator.
func (s *Server) Close() { s.http.Close() }

// Requests returns every request so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Fault makes requests fail.
type Fault struct {
	// Method and Path choose the requests: those with the method whose path and query contain Path. Empty means any.
	Method, Path string
	// Skip is how many of them go well first, and Times how many then fail.
	Skip, Times int
	// Status is the reply's. Zero means that the request takes effect and its reply is lost.
	Status int
}

// Inject adds a fault.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fault)
}

// withFaults also holds the lock for the whole of each request.
func (s *Server) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, Request{r.Method, strings.TrimPrefix(r.URL.Path, api), allowsOverwrite(r)})
		switch status, failed := s.nextFault(r); {
		case !failed:
			next.ServeHTTP(w, r)
		case status == 0:
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler) // The way to make net/http drop a connection.
		case status == http.StatusTooManyRequests:
			refuse(w, status, 102, "The client exceeded its request rate of 100 per second.")
		default:
			http.Error(w, http.StatusText(status), status)
		}
	})
}

func (s *Server) nextFault(r *http.Request) (status int, failed bool) {
	for i := range s.faults {
		switch f := &s.faults[i]; {
		case f.Times <= 0 || f.Method != "" && f.Method != r.Method || !strings.Contains(r.URL.RequestURI(), f.Path):
		case f.Skip > 0:
			f.Skip--
		default:
			f.Times--
			return f.Status, true
		}
	}
	return 0, false
}

func allowsOverwrite(r *http.Request) bool { return r.Header.Get("X-Allow-Overwrite") == "true" }

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}

func refuse(w http.ResponseWriter, status, code int, message string) {
	reply(w, status, struct {
		Status  string `json:"httpStatus"`
		Code    int    `json:"error_code"`
		Module  string `json:"module_name"`
		Message string `json:"error_message"`
	}{strings.ToUpper(strings.ReplaceAll(http.StatusText(status), " ", "_")), code, "Policy", message})
}

func notFound(w http.ResponseWriter, r *http.Request) {
	refuse(w, http.StatusNotFound, 600, "The object "+strings.TrimPrefix(r.URL.Path, api)+" could not be found.")
}

type page[T any] struct {
	Results []T    `json:"results"`
	Count   int    `json:"result_count"`
	Cursor  string `json:"cursor,omitempty"`
}

func replyPage[T any](s *Server, w http.ResponseWriter, r *http.Request, all []T) {
	start, cursorErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("cursor"), "0"))
	size, sizeErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("page_size"), "1000"))
	if cursorErr != nil || sizeErr != nil || start < 0 || size < 1 || size > 1000 {
		refuse(w, http.StatusBadRequest, 255, "The cursor or page_size is not valid.")
		return
	}
	start = min(start, len(all))
	end := min(start+min(size, s.options.PageSize), len(all))
	body := page[T]{Results: append([]T{}, all[start:end]...), Count: len(all)}
	if end < len(all) {
		body.Cursor = strconv.Itoa(end)
	}
	reply(w, http.StatusOK, body)
}
