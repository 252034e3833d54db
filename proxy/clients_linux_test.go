package proxy_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/proxy"
)

type request struct {
	Env []string
	URL string
}

// realClient returns the body that it gets for each request.
type realClient struct {
	dialect proxy.Client
	version string
	fetch   func(*testing.T, []request) []string
}

func clientPrograms() []string { return []string{"curl", "wget", "python3", "apt-get"} }

func realClients(t *testing.T) []realClient {
	t.Helper()
	version := func(program string) string {
		return regexp.MustCompile(`\w+ \d[\d.]+`).FindString(output(t, exec.CommandContext(t.Context(), program, "--version")))
	}
	return append(curls(t),
		realClient{proxy.ClientGo, "go", oneByOne(fetchWithGo)},
		realClient{proxy.ClientWget, version("wget"), oneByOne(func(t *testing.T, r request) string {
			return runWith(t, r.Env, "wget", "--no-config", "--quiet", "--tries=1", "--no-hsts", "--no-check-certificate", "--ca-directory="+t.TempDir(), "-O-", r.URL)
		})},
		realClient{proxy.ClientApt, version("apt-get"), oneByOne(func(t *testing.T, r request) string { return fetchWithApt(t, r, "") })},
		realClient{proxy.ClientPython, version("python3"), fetchWithPython},
	)
}

// curls returns each version of curl on PATH that one of the dialects describes.
func curls(t *testing.T) []realClient {
	t.Helper()
	var clients []realClient
	seen := map[int]bool{}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, "curl")
		out, _ := exec.CommandContext(t.Context(), path, "--version").Output()
		var major, minor int
		if _, err := fmt.Sscanf(string(out), "curl %d.%d", &major, &minor); err != nil || seen[major*100+minor] {
			continue
		}
		client := realClient{version: fmt.Sprintf("curl %d.%d", major, minor), fetch: oneByOne(func(t *testing.T, r request) string {
			return runWith(t, r.Env, path, "--disable", "--silent", "--show-error", "--insecure", "--globoff", r.URL)
		})}
		version := major*100 + minor
		switch seen[version] = true; {
		case version < 786:
			client.dialect = proxy.ClientOldCurl
		case version >= 787 && version <= 808:
			client.dialect = proxy.ClientCurl
		case version >= 818:
			client.dialect = proxy.ClientNewCurl
		default:
			t.Logf("%s lies between two dialects, and is left out", client.version)
			continue
		}
		clients = append(clients, client)
	}
	return clients
}

func oneByOne(fetch func(*testing.T, request) string) func(*testing.T, []request) []string {
	return func(t *testing.T, requests []request) []string {
		bodies := make([]string, len(requests))
		for i, r := range requests {
			bodies[i] = fetch(t, r)
		}
		return bodies
	}
}

// runWith gives a program no environment but env.
func runWith(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append([]string{"LC_ALL=C.UTF-8"}, env...)
	return output(t, cmd)
}

func fetchWithGo(t *testing.T, r request) string {
	self, err := os.Executable()
	require.NoError(t, err)
	return runWith(t, append([]string{fetchVariable + "=" + r.URL, "GORACE=atexit_sleep_ms=0"}, r.Env...), self)
}

// fetchWithApt reads conf in place of the machine's configuration.
func fetchWithApt(t *testing.T, r request, conf string) string {
	dir := t.TempDir()
	conf += fmt.Sprintf(`Dir::Etc %q; APT::Sandbox::User "root"; APT::Architectures { "all"; }; Acquire::Retries "0";
		Acquire::https::Verify-Peer "false"; Acquire::https::Verify-Host "false"; Acquire::https::CaInfo "/dev/null";`, dir)
	runWith(t, append([]string{"APT_CONFIG=" + writeFile(t, "apt.conf", conf)}, r.Env...), "/usr/lib/apt/apt-helper", "download-file", r.URL, dir+"/body")
	body, err := os.ReadFile(dir + "/body")
	require.NoError(t, err)
	return string(body)
}

func fetchWithPython(t *testing.T, requests []request) []string {
	var lines bytes.Buffer
	for _, r := range requests {
		require.NoError(t, json.NewEncoder(&lines).Encode(r))
	}
	cmd := exec.CommandContext(t.Context(), "python3", "testdata/fetch.py")
	cmd.Stdin = &lines
	decoder := json.NewDecoder(strings.NewReader(output(t, cmd)))
	bodies := make([]string, len(requests))
	for i := range bodies {
		require.NoError(t, decoder.Decode(&bodies[i]))
	}
	return bodies
}
