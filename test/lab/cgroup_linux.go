package lab

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cgroups returns the directory called name below this process's own cgroup, in each hierarchy.
// A guest therefore stays within whatever limits the test has.
func cgroups(name string) ([]string, error) {
	own, err := os.ReadFile("/proc/self/cgroup")
	var dirs []string
	for line := range strings.Lines(string(own)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		hierarchy := strings.TrimPrefix(fields[1], "name=")
		if hierarchy == "" {
			hierarchy = "unified"
		}
		dirs = append(dirs, filepath.Join("/sys/fs/cgroup", hierarchy, fields[2], name))
	}
	return dirs, err
}

// delegateCgroup makes a cgroup in which the guest may create more, but whose limits it cannot change.
func delegateCgroup(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil { //nolint:gosec // The guest's services are not all root.
		return err
	}
	settings := map[string]string{"memory.limit_in_bytes": "4G", "pids.max": "4096"}
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		if inherited, err := os.ReadFile(filepath.Join(dir, "..", name)); err == nil {
			settings[name] = string(inherited)
		}
	}
	var errs []error
	for name, value := range settings {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(value), 0o600))
		}
	}
	for _, name := range []string{".", "cgroup.procs", "tasks", "cgroup.subtree_control", "cgroup.threads"} {
		if err := os.Chown(filepath.Join(dir, name), guestRoot, guestRoot); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// removeCgroups removes every cgroup whose name starts with prefix, children first.
func removeCgroups(prefix string) error {
	patterns, err := cgroups(prefix + "*")
	errs := []error{err}
	var dirs []string
	for _, pattern := range patterns {
		tops, _ := filepath.Glob(pattern)
		for _, top := range tops {
			errs = append(errs, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() {
					dirs = append(dirs, path)
				}
				return err
			}))
		}
	}
	deadline := time.Now().Add(30 * time.Second)
	for _, dir := range slices.Backward(dirs) {
		err := os.Remove(dir)
		for ; err != nil && time.Now().Before(deadline); err = os.Remove(dir) {
			time.Sleep(50 * time.Millisecond) // It is busy until its last process is reaped.
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
