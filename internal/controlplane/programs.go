package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const kubernetesVersion = "1.34.3"

func programNames() []string {
	return []string{"etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"}
}

// installer puts every program into an empty directory.
type installer func(ctx context.Context, dir string) error

// findPrograms looks in KUBEBUILDER_ASSETS, PATH and the user's cache, and fills the cache if it must.
func findPrograms(ctx context.Context, progress io.Writer) (map[string]string, error) {
	if programs, ok := lookUp(os.Getenv("KUBEBUILDER_ASSETS"), ""); ok {
		return programs, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("finding a place for the control plane's programs: %w", err)
	}
	dir := filepath.Join(cache, "joinery", "kubernetes-"+kubernetesVersion+"-"+runtime.GOARCH)
	if programs, ok := lookUp(dir); ok {
		return programs, nil
	}
	fmt.Fprintf(progress, "Installing etcd and Kubernetes %s into %s, once\n", kubernetesVersion, dir)
	var errs []error
	for _, install := range []installer{installFromConda, officialReleases().install} {
		errs = append(errs, installInto(ctx, dir, install))
		if programs, ok := lookUp(dir); ok {
			return programs, nil
		}
	}
	return nil, fmt.Errorf("%s are needed: put them on PATH or in $KUBEBUILDER_ASSETS, or install micromamba so that they can be fetched:\n%w",
		strings.Join(programNames(), ", "), errors.Join(errs...))
}

// lookUp finds each program in the first directory that has it. An empty directory means PATH.
func lookUp(dirs ...string) (map[string]string, bool) {
	programs := map[string]string{}
	for _, name := range programNames() {
		for _, dir := range dirs {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				programs[name], _ = filepath.Abs(path) // They run in another directory.
				break
			}
		}
	}
	return programs, len(programs) == len(programNames())
}

// installInto works aside and renames, so that neither an interruption nor a second process leaves half a program.
func installInto(ctx context.Context, dir string, install installer) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	work, err := os.MkdirTemp(dir, "install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := install(ctx, work); err != nil {
		return err
	}
	for _, name := range programNames() {
		if err := os.Rename(filepath.Join(work, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func installFromConda(ctx context.Context, dir string) error {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		prefix := filepath.Join(dir, "env")
		cmd := exec.CommandContext(ctx, tool, "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", "kubernetes-server="+kubernetesVersion, "etcd")
		cmd.Env = append(os.Environ(), "CONDA_REGISTER_ENVS=false", "MAMBA_REGISTER_ENVS=false")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", tool, err, output[max(0, len(output)-500):])
		}
		var errs []error
		for _, name := range programNames() {
			errs = append(errs, os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(dir, name)))
		}
		return errors.Join(errs...)
	}
	return errors.New("conda-forge: none of micromamba, mamba and conda is on PATH")
}
