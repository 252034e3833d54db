package controlplane

import (
	"os/exec"
	"syscall"
)

// tieToParent keeps the terminal's Ctrl-C for us, so that we stop things in order, and kills the child if we are killed.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
