//go:build !linux

package controlplane

import "os/exec"

// tieToParent leaves the child in our process group, where Ctrl-C reaches it too.
func tieToParent(*exec.Cmd) {}
