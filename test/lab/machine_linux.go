package lab

import (
	_ "embed"
	"fmt"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/test/lab/vpc"
)

// vendorData has the shape of IBM's: MIME, with a script between two cloud-configs.
//
//go:embed files/vendor-data.mime
var vendorData string

// Machine is a [Guest] or a [VM]. It is not safe for concurrent use.
type Machine interface {
	// Launch seeds cloud-init as IBM Cloud does, through NoCloud, and boots.
	Launch(userData string)
	// Try runs a shell command in it.
	Try(command string) (string, error)
	// Console returns all that it has printed there.
	Console() string
	Identity() *Host
}

// Host is what every machine has. Change it before the launch, if at all.
type Host struct {
	vpc.Interface

	Name, InstanceID string
	// Started is when it last booted.
	Started time.Time

	t     testing.TB
	world *World
}

// Identity returns the Host itself.
func (h *Host) Identity() *Host { return h }

// newHost is in the API server's subnet and security group.
func (w *World) newHost(t testing.TB, name string) Host {
	number := 10 + w.guests.Add(1)
	nic := w.server
	nic.Address = netip.MustParseAddr(fmt.Sprint("10.243.65.", number))
	return Host{Interface: nic, Name: fmt.Sprintf("%s-%d", name, number), InstanceID: fmt.Sprintf("02c7_5b1f0a52-0000-4000-8000-%012d", number), t: t, world: w}
}

func (h *Host) metaData() string {
	return fmt.Sprintf("instance-id: %s\nlocal-hostname: %s\n", h.InstanceID, h.Name)
}

// PodNetwork is a CNI configuration, as an agent would leave it in /etc/cni/net.d.
func PodNetwork(pods netip.Prefix, mtu int) string {
	return fmt.Sprintf(`{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "bridge", "isDefaultGateway": true, "mtu": %d, "ipam": {"type": "host-local", "subnet": "%s"}}]}`, mtu, pods)
}

// NewMachine returns the quickest kind that the host allows. It has a runtime, and neither a kubelet nor a pod network. It needs AnyGuest.
func (w *World) NewMachine(t testing.TB, name string) Machine {
	t.Helper()
	if Containers.Dir() == "" {
		return w.NewVM(t, name)
	}
	return w.copyDisk(t, name, filepath.Join(Containers.Dir(), string(Prepared)))
}

const logsOfAFailure = "tail -n 30 /var/log/cloud-init-output.log; for u in joinery-join containerd kubelet; do journalctl -o cat -n 25 -u $u | cut -c-400; done"

func mustRun(t testing.TB, program string, args ...string) string {
	t.Helper()
	output, err := run(program, args...)
	require.NoError(t, err)
	return output
}

// patience is how long a boot or any other step may take on an emulated processor and a busy host.
const patience = 10 * time.Minute

// Await polls until done reports true, and fails the test if that takes too long.
func Await(t testing.TB, what string, interval time.Duration, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}
