package lab

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// guestRoot is the host's ID for a guest's root user and group.
const guestRoot = 100_000

//go:embed files/build-images.sh
var buildImagesScript string

// Image is a root file system.
type Image string

// The images.
const (
	// Bare has systemd and cloud-init.
	Bare Image = "bare"
	// Prepared also has containerd, the CNI plugins, the kubelet and kubeadm.
	Prepared Image = "prepared"
)

// cachedImages returns the directory that files/build-images.sh filled. This is the lab's only use of the network.
func cachedImages() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	kernel, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		return "", err
	}
	recipe := sha256.Sum256(append(kernel, buildImagesScript...))
	dir := filepath.Join(cache, "joinery", fmt.Sprintf("lab-%x", recipe[:6]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "Building the lab's Debian images in %s, once\n", dir)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "lab-building-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	// In namespaces, so that no mount or process of debootstrap's outlives it.
	if _, err := run("unshare", "--mount", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc", "bash", "-c", buildImagesScript, "build-images", work); err != nil {
		return "", err
	}
	if err := errors.Join(giveToGuest(filepath.Join(work, string(Bare))), giveToGuest(filepath.Join(work, string(Prepared)))); err != nil {
		return "", err
	}
	if err := os.Rename(work, dir); err != nil && !errors.Is(err, fs.ErrExist) { // Another run may have won.
		return "", err
	}
	return dir, nil
}

// giveToGuest moves the owner of each file that the host made into the guest's range of IDs.
//
//nolint:gosec // No guest is running, so nothing changes the tree during the walk.
func giveToGuest(root string) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		owner, ok := info.Sys().(*syscall.Stat_t)
		if !ok || owner.Uid >= guestRoot {
			return nil
		}
		if err := os.Lchown(path, int(owner.Uid)+guestRoot, int(owner.Gid)+guestRoot); err != nil || info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) == 0 {
			return err
		}
		return os.Chmod(path, info.Mode()) // chown clears those bits.
	})
}

// run returns a program's output. Its error holds the end of that output.
func run(program string, args ...string) (string, error) {
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, output[max(0, len(output)-2000):])
	}
	return string(output), err
}
