package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDownloadsAreInstalledOnlyIfTheirChecksumsMatch(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	require.NoError(t, files.AddFS(fstest.MapFS{"etcd-v/etcd": {Data: []byte("program")}}))
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())

	for served, wantInstalled := range map[string]bool{"program": true, "tampered": false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/SHA256SUMS":
				fmt.Fprintf(w, "%x  etcd-%s-%s-%s.tar.gz\n", sha256.Sum256(archive.Bytes()), etcdVersion, runtime.GOOS, runtime.GOARCH)
			case strings.HasSuffix(r.URL.Path, ".tar.gz"):
				_, _ = w.Write(archive.Bytes())
			case strings.HasSuffix(r.URL.Path, ".sha256"):
				fmt.Fprintf(w, "%x", sha256.Sum256([]byte("program")))
			default:
				fmt.Fprint(w, served)
			}
		}))
		dir := t.TempDir()
		err := installInto(t.Context(), dir, releases{server.URL + "/", server.URL + "/"}.install)
		server.Close()
		programs, installed := lookUp(dir)
		assert.Equal(t, wantInstalled, installed)
		if !wantInstalled {
			require.ErrorContains(t, err, "checksum")
			assert.Empty(t, programs)
		}
	}
}
