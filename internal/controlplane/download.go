package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const etcdVersion = "v3.6.5"

// releases are the folders in which the projects publish their programs.
type releases struct{ kubernetes, etcd string }

func officialReleases() releases {
	return releases{
		kubernetes: "https://dl.k8s.io/release/v" + kubernetesVersion + "/bin/" + runtime.GOOS + "/" + runtime.GOARCH + "/",
		etcd:       "https://github.com/etcd-io/etcd/releases/download/" + etcdVersion + "/",
	}
}

func (r releases) install(ctx context.Context, dir string) error {
	for _, name := range programNames() {
		var program []byte
		var err error
		if name == "etcd" {
			program, err = r.downloadEtcd(ctx)
		} else {
			program, err = downloadVerified(ctx, r.kubernetes+name, r.kubernetes+name+".sha256")
		}
		if err != nil {
			return fmt.Errorf("official release: %w", err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), program, 0o700); err != nil { //nolint:gosec // It is a program.
			return err
		}
	}
	return nil
}

func (r releases) downloadEtcd(ctx context.Context) ([]byte, error) {
	archive, err := downloadVerified(ctx, r.etcd+"etcd-"+etcdVersion+"-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz", r.etcd+"SHA256SUMS")
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return nil, fmt.Errorf("looking for etcd in its archive: %w", err)
		}
		if path.Base(header.Name) == "etcd" && header.Typeflag == tar.TypeReg {
			return io.ReadAll(files)
		}
	}
}

// downloadVerified accepts a checksum file with one bare hash, or in the format of sha256sum.
func downloadVerified(ctx context.Context, url, checksumURL string) ([]byte, error) {
	checksums, err := download(ctx, checksumURL)
	if err != nil {
		return nil, err
	}
	data, err := download(ctx, url)
	if err != nil {
		return nil, err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	for line := range strings.Lines(string(checksums)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] == sum && (len(fields) == 1 || fields[1] == path.Base(url)) {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s does not match its published checksum", url)
}

func download(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
