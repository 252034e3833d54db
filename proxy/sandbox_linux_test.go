package proxy_test

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/testenv"
)

const (
	sandboxVariable = "JOINERY_TEST_IN_SANDBOX"
	fetchVariable   = "JOINERY_TEST_FETCH"
	// sandboxProxy is at no origin's address: apt tries to tunnel through an exempt host that is also its proxy's.
	sandboxProxy = "127.0.0.2:3128"
)

// TestMain lets the test binary be the Go client, as net/http reads the environment once in a process.
func TestMain(m *testing.M) {
	url := os.Getenv(fetchVariable)
	if url == "" {
		os.Exit(m.Run())
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // The test's own server.
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(os.Stdout, response.Body)
}

// inSandbox runs the test again in user, mount and network namespaces of its own, and returns true only
// there. They have nothing but loopback, on which a proxy and an origin answer with their role, and a private hosts file.
func inSandbox(t *testing.T, programs ...string) bool {
	t.Helper()
	for _, name := range append(programs, "ip") {
		testenv.Program(t, name)
	}
	if os.Getenv(sandboxVariable) != "" {
		prepareNetwork(t)
		return true
	}
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), sandboxVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil && os.Getenv("JOINERY_REQUIRE_PROGRAMS") == "" {
		t.Skipf("cannot make namespaces here: %v", err)
	}
	t.Logf("%s", out)
	require.NoError(t, err)
	require.Contains(t, string(out), "--- PASS: "+t.Name()+" ")
	return false
}

func prepareNetwork(t *testing.T) {
	t.Helper()
	commands := "link set lo up\n"
	var hosts strings.Builder
	for _, host := range sandboxHosts() {
		if ip := net.ParseIP(host); ip == nil {
			fmt.Fprintf(&hosts, "127.0.0.1 %s\n", host)
		} else if !ip.IsLoopback() {
			commands += "address add " + host + " dev lo\n"
		}
	}
	ip := exec.CommandContext(t.Context(), "ip", "-batch", "-")
	ip.Stdin = strings.NewReader(commands)
	output(t, ip)
	for path, content := range map[string]string{"/etc/hosts": hosts.String(), "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n"} {
		require.NoError(t, syscall.Mount(writeFile(t, filepath.Base(path), content), path, "", syscall.MS_BIND, ""))
	}

	origin := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "direct") })
	serve(t, ":80", origin).Start()
	serve(t, ":8080", origin).Start()
	secure := serve(t, ":443", origin)
	secure.StartTLS()
	serve(t, sandboxProxy, answerAsProxy(secure.TLS)).Start()
}

func serve(t *testing.T, address string, handler http.Handler) *httptest.Server {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}}
	t.Cleanup(server.Close)
	return server
}

// proxyAnswers holds all that the sandbox's proxy has said, for clients that do not print it.
var proxyAnswers sync.Map

// answerAsProxy forwards nothing. It answers "proxy" and the credentials that it was sent, inside a tunnel too.
func answerAsProxy(config *tls.Config) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer := "proxy"
		if credentials, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Proxy-Authorization"), "Basic ")); len(credentials) > 0 {
			answer += " " + string(credentials)
		} else if strings.HasPrefix(r.URL.Path, "/private/") {
			w.Header().Set("Proxy-Authenticate", `Basic realm="test"`) // dnf waits to be asked.
			w.WriteHeader(http.StatusProxyAuthRequired)
		}
		proxyAnswers.Store(r.Host, answer)
		if r.Method != http.MethodConnect {
			_, _ = io.WriteString(w, answer) //nolint:gosec // No browser reads this.
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		tunnel := tls.Server(conn, config)
		defer tunnel.Close()
		if _, err := http.ReadRequest(bufio.NewReader(tunnel)); err == nil {
			fmt.Fprintf(tunnel, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", len(answer), answer)
		}
	}
}
