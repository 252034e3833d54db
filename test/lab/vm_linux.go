package lab

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// VM is Debian 13 under QEMU, on cgroup v2 and with systemd-resolved. It has containerd, and neither a kubelet nor a pod network.
type VM struct {
	Host

	CPUs, MemoryMiB int

	dir     string
	process *exec.Cmd
	shell   net.Conn
	replies *bufio.Reader
}

// NewVM returns a machine that is off. It needs VMs.
func (w *World) NewVM(t testing.TB, name string) *VM {
	t.Helper()
	require.NotEmpty(t, VMs.Dir(), "TestMain must ask for lab.VMs")
	vm := &VM{Host: w.newHost(t, name), CPUs: 1, MemoryMiB: 2048}
	vm.dir = filepath.Join(w.dir, vm.Name)
	require.NoError(t, os.Mkdir(vm.dir, 0o700))
	t.Cleanup(func() {
		if t.Failed() && vm.process != nil {
			logs, _ := vm.Try(logsOfAFailure)
			t.Log(vm.Console(), logs)
		}
		vm.Kill()
		require.NoError(t, os.RemoveAll(vm.dir))
	})
	return vm
}

// Launch seeds cloud-init as IBM Cloud does, through NoCloud, and boots.
func (vm *VM) Launch(userData string) {
	vm.t.Helper()
	address, gateway := vm.world.VPC.Prefix(vm.Interface)
	seed := filepath.Join(vm.dir, "seed")
	require.NoError(vm.t, os.Mkdir(seed, 0o700))
	for name, content := range map[string]string{
		"user-data":   userData,
		"vendor-data": vendorData,
		"meta-data":   vm.metaData(),
		"network-config": fmt.Sprintf("{version: 2, ethernets: {eth0: {addresses: [%s], routes: [{to: 0.0.0.0/0, via: %s}], nameservers: {addresses: [%s]}}}}",
			address, gateway, resolverIP),
	} {
		require.NoError(vm.t, os.WriteFile(filepath.Join(seed, name), []byte(content), 0o600))
	}
	mustRun(vm.t, "genisoimage", "-quiet", "-o", seed+".iso", "-V", "cidata", "-J", "-r", seed)
	mustRun(vm.t, "qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", filepath.Join(VMs.Dir(), "disk"), filepath.Join(vm.dir, "disk"))
	vm.Boot()
}

// processor uses KVM only if the host's processor has the extension. Some virtual hosts have a /dev/kvm that cannot run a stock kernel.
func processor() []string {
	cpu, _ := os.ReadFile("/proc/cpuinfo") // Without it, the processor is emulated.
	if _, err := os.Stat("/dev/kvm"); err == nil && regexp.MustCompile(`\b(vmx|svm)\b`).Match(cpu) {
		return []string{"-accel", "kvm", "-cpu", "host"}
	}
	return []string{"-accel", "tcg,tb-size=1024", "-cpu", "qemu64"}
}

// Boot starts the machine from its disk as it is. The kernel has NVMe built in, so it needs no initrd.
func (vm *VM) Boot() {
	vm.t.Helper()
	require.NoError(vm.t, vm.world.VPC.PlugTap(vm.Interface))
	process := exec.Command("qemu-system-x86_64", append(processor(),
		"-machine", "q35", "-smp", strconv.Itoa(vm.CPUs), "-m", strconv.Itoa(vm.MemoryMiB), "-nodefaults", "-display", "none", "-no-reboot",
		"-serial", "file:console", "-serial", "unix:shell,server=on,wait=off",
		"-kernel", filepath.Join(VMs.Dir(), "kernel"), "-append", "root=/dev/nvme0n1 rw console=ttyS0 net.ifnames=0 mitigations=off quiet panic=-1",
		"-drive", "file=disk,if=none,id=root,cache=unsafe", "-device", "nvme,drive=root,serial=root",
		"-drive", "file=seed.iso,if=virtio,format=raw,readonly=on", "-device", "virtio-rng-pci",
		"-netdev", "tap,id=vpc,script=no,downscript=no,ifname="+vm.Link(), "-device", "virtio-net-pci,netdev=vpc,romfile=,mac="+vm.MAC())...)
	process.Dir = vm.dir
	process.Stderr = os.Stderr
	vm.Started = time.Now()
	require.NoError(vm.t, vm.world.VPC.Router.Do(process.Start))
	vm.process = process
	Await(vm.t, "QEMU to start", 20*time.Millisecond, func() bool {
		var err error
		vm.shell, err = net.Dial("unix", filepath.Join(vm.dir, "shell"))
		return err == nil
	})
}

// Kill cuts the machine's power.
func (vm *VM) Kill() {
	if vm.process == nil {
		return
	}
	_ = vm.process.Process.Kill() // It may have ended by itself.
	_ = vm.process.Wait()
	if vm.shell != nil {
		_ = vm.shell.Close()
	}
	vm.process = nil
	vm.replies = nil
	vm.world.VPC.Unplug(vm.Interface)
}

// Console returns all that the machine has printed there since it booted.
func (vm *VM) Console() string {
	printed, _ := os.ReadFile(filepath.Join(vm.dir, "console")) // There is none before QEMU runs.
	return string(printed)
}

// Try runs a shell command over the second serial port, and waits for the boot if it must.
func (vm *VM) Try(command string) (string, error) {
	// The first command also waits for the boot, which is slow without KVM.
	if err := vm.shell.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	if vm.replies == nil {
		vm.replies = bufio.NewReader(vm.shell)
		if _, err := vm.replies.ReadString('\n'); err != nil {
			return "", fmt.Errorf("waiting for the shell of %s: %w", vm.Name, err)
		}
	}
	if _, err := fmt.Fprintln(vm.shell, base64.StdEncoding.EncodeToString([]byte("{ "+command+"\n} </dev/null; status=$?; echo; exit $status"))); err != nil {
		return "", err
	}
	line, err := vm.replies.ReadString('\n')
	if err != nil {
		return "", err
	}
	reply, err := base64.StdEncoding.DecodeString(strings.TrimSpace(line))
	output, isFine := strings.CutSuffix(string(reply), "\n0\n")
	if err == nil && !isFine {
		err = fmt.Errorf("%s on %s: %s", command, vm.Name, reply)
	}
	return output, err
}

// Run is Try for a command that must succeed.
func (vm *VM) Run(command string) string {
	vm.t.Helper()
	output, err := vm.Try(command)
	require.NoError(vm.t, err)
	return output
}
