package lab

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/joinery/joinery/internal/controlplane"
)

const (
	// serverIP has the API server, the mirror and the proxy.
	serverIP = "10.243.65.4"
	// gatewayIP leads nowhere, but a kubelet wants a default route.
	gatewayIP = "10.243.65.1"
)

// World is the lab's network, with its control plane and mirror. All tests of a run share it.
type World struct {
	*controlplane.ControlPlane
	// MirrorCA signs the mirror's certificate, and nothing else.
	MirrorCA string

	dir, images string
	guests      atomic.Int32
}

var shared struct {
	once  sync.Once
	world *World
}

// Enter returns the world, or skips the test and says why.
func Enter(t testing.TB) *World {
	t.Helper()
	if reason := unavailable(); reason != "" {
		t.Skip(reason)
	}
	require.NotEmpty(t, os.Getenv(workDirVariable), "TestMain must call lab.Main")
	shared.once.Do(func() { shared.world = startWorld(t) })
	require.NotNil(t, shared.world, "the lab failed to start in an earlier test")
	return shared.world
}

func startWorld(t testing.TB) *World {
	w := &World{dir: os.Getenv(workDirVariable), images: os.Getenv(imagesVariable)}
	hosts := filepath.Join(w.dir, "hosts")
	require.NoError(t, os.WriteFile(hosts, fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s %s\n", serverIP, MirrorHost, OutsideHost), 0o600))
	mustRun(t, "sh", "-ec", `mount --bind "$0" /etc/hosts; ip link set lo up
		ip link add br0 address 02:00:00:00:00:01 up type bridge; ip address add "$1/24" dev br0; ip address add "$2/24" dev br0`, hosts, serverIP, gatewayIP)

	var err error
	w.ControlPlane, err = controlplane.Start(context.Background(), controlplane.Options{
		APIServerFlags: []string{"--bind-address=0.0.0.0", "--kubelet-preferred-address-types=InternalIP",
			"--kubelet-client-certificate=admin.crt", "--kubelet-client-key=admin.key", "--kubelet-certificate-authority=ca.crt"},
		ControllerManagerFlags: []string{"--controllers=bootstrapsigner"},
	})
	require.NoError(t, err)
	w.serveMirror(t)
	return w
}

func stopWorld() {
	if shared.world != nil {
		shared.world.Stop()
	}
}

// Endpoint is the API server as guests reach it.
func (w *World) Endpoint() netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr(serverIP), netip.MustParseAddrPort(w.Config.Host[len("https://"):]).Port())
}

// AwaitReady returns the guest's Node once the kubelet of its latest boot has reported it Ready.
func (w *World) AwaitReady(g *Guest) *corev1.Node {
	g.t.Helper()
	var node *corev1.Node
	await(g.t, "node "+g.Name+" to be Ready", 50*time.Millisecond, func() bool {
		var err error
		if node, err = w.Client.CoreV1().Nodes().Get(g.t.Context(), g.Name, metav1.GetOptions{}); err != nil {
			return false
		}
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				return condition.Status == corev1.ConditionTrue && !condition.LastHeartbeatTime.Time.Before(g.Started.Truncate(time.Second))
			}
		}
		return false
	})
	return node
}

// RunPod has the scheduler place a web server on the guest, and returns once it has answered the kubelet's probe.
func (w *World) RunPod(g *Guest, runtimeClass *string) *corev1.Pod {
	g.t.Helper()
	pods := w.Client.CoreV1().Pods(metav1.NamespaceDefault)
	pod, err := pods.Create(g.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: g.Name + "-"},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: g.Name}, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			RuntimeClassName: runtimeClass,
			Containers: []corev1.Container{{
				Name: "web", Image: "docker.io/library/busybox:lab",
				Command:        []string{"/busybox", "sh", "-c", "echo serving >/index.html; echo started; exec /busybox httpd -f -p 8080"},
				ReadinessProbe: &corev1.Probe{PeriodSeconds: 1, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(8080)}}},
			}},
		},
	}, metav1.CreateOptions{})
	require.NoError(g.t, err)
	await(g.t, "pod "+pod.Name+" to be ready", 200*time.Millisecond, func() bool {
		pod, err = pods.Get(g.t.Context(), pod.Name, metav1.GetOptions{})
		require.NoError(g.t, err)
		return len(pod.Status.ContainerStatuses) == 1 && pod.Status.ContainerStatuses[0].Ready
	})
	return pod
}
