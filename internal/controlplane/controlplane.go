// Package controlplane runs a real Kubernetes control plane as plain processes on loopback.
package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/joinery/joinery/internal/manifest"
)

const (
	// advertisedIP is the API server's address in the simulated VPC. Nothing listens there, and nothing dials it.
	advertisedIP = "10.243.65.4"
	// floatingIP is in its certificate only, as the public address that administrators would use.
	floatingIP   = "203.0.113.9"
	serviceCIDR  = "172.21.0.0/16"
	podCIDR      = "172.16.0.0/14"
	startTimeout = 3 * time.Minute
)

// Options configure a control plane.
type Options struct {
	// APIServerOnly leaves out the scheduler, the controller manager and kubeadm's objects.
	APIServerOnly bool
	// Objects are applied before the controllers start, so that the garbage collector knows their CRDs at once.
	Objects []manifest.Document
	// Progress gets a line if programs have to be installed first.
	Progress io.Writer
	// APIServerFlags and ControllerManagerFlags come after the usual ones, so they win.
	APIServerFlags, ControllerManagerFlags []string
	// SchedulerMaxBackoff is the longest that kube-scheduler waits to try a pod again. The default is 10 seconds.
	SchedulerMaxBackoff time.Duration
}

// ControlPlane is a running control plane. It is safe for concurrent use, except for Stop.
type ControlPlane struct {
	// Dir holds certificates, data and logs, until Stop.
	Dir string
	// Kubeconfig is the path of an administrator's kubeconfig. Config and Client act as the same user.
	Kubeconfig string
	Config     *rest.Config
	Client     kubernetes.Interface

	port      string
	programs  map[string]string
	processes []*process
}

// Start returns once the control plane is ready. It looks like kubeadm's to a joining node:
// bootstrap tokens, the Node authorizer and NodeRestriction are on, and nothing approves certificates.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	programs, err := findPrograms(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		dir, err := os.MkdirTemp("", "joinery-")
		if err != nil {
			return nil, err
		}
		cp := &ControlPlane{Dir: dir, programs: programs}
		err = cp.start(ctx, options)
		if err == nil {
			return cp, nil
		}
		cp.Stop()
		// A port that was free when chosen can be taken before its program binds it.
		if !errors.Is(err, errPortTaken) || attempt == 3 {
			return nil, fmt.Errorf("starting the local control plane: %w", err)
		}
	}
}

func (cp *ControlPlane) start(ctx context.Context, options Options) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := writePKI(cp.Dir); err != nil {
		return err
	}
	if err := cp.startAPIServer(ctx, options.APIServerFlags); err != nil {
		return err
	}
	if err := cp.Apply(ctx, options.Objects); err != nil || options.APIServerOnly {
		return err
	}
	if err := cp.publishKubeadmObjects(ctx); err != nil {
		return err
	}
	return cp.startControllers(ctx, options)
}

func (cp *ControlPlane) startAPIServer(ctx context.Context, flags []string) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	cp.port = ports[2]
	etcd := "http://127.0.0.1:" + ports[0]
	peer := "http://127.0.0.1:" + ports[1]
	if err := errors.Join(cp.writeKubeconfig(),
		cp.run("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
			"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer),
		cp.run("kube-apiserver", append([]string{"--etcd-servers=" + etcd,
			"--bind-address=127.0.0.1", "--secure-port=" + cp.port, "--advertise-address=" + advertisedIP, "--service-cluster-ip-range=" + serviceCIDR,
			"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction", "--enable-bootstrap-token-auth", "--allow-privileged",
			"--client-ca-file=ca.crt", "--tls-cert-file=apiserver.crt", "--tls-private-key-file=apiserver.key",
			"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key"}, flags...)...),
	); err != nil {
		return err
	}
	return cp.await(ctx, "the API server", func(ctx context.Context) error {
		if err := cp.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := cp.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

// schedulerConfig is a file, since the backoff has no flag.
const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 200, burst: 300}
leaderElection: {leaderElect: false}
podMaxBackoffSeconds: %d
`

func (cp *ControlPlane) startControllers(ctx context.Context, options Options) error {
	backoff := cmp.Or(options.SchedulerMaxBackoff, 10*time.Second)
	config := fmt.Appendf(nil, schedulerConfig, cp.Kubeconfig, int(math.Ceil(backoff.Seconds())))
	if err := os.WriteFile(filepath.Join(cp.Dir, "scheduler.yaml"), config, 0o600); err != nil {
		return err
	}
	if err := errors.Join(
		cp.run("kube-scheduler", "--config=scheduler.yaml", "--secure-port=0"),
		cp.run("kube-controller-manager", append([]string{"--kubeconfig=" + cp.Kubeconfig, "--secure-port=0", "--leader-elect=false",
			"--kube-api-qps=200", "--kube-api-burst=300", "--controllers=*,tokencleaner", "--flex-volume-plugin-dir=flex",
			"--root-ca-file=ca.crt", "--cluster-signing-cert-file=ca.crt", "--cluster-signing-key-file=ca.key"}, options.ControllerManagerFlags...)...),
	); err != nil {
		return err
	}
	return cp.await(ctx, "the controller manager", func(ctx context.Context) error {
		_, accountErr := cp.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		_, caErr := cp.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return errors.Join(accountErr, caErr)
	})
}

// await polls until check passes, and gives up at once if a program has died.
func (cp *ControlPlane) await(ctx context.Context, what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, cp.Err()
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, errors.Join(err, last))
	}
	return nil
}

func (cp *ControlPlane) writeKubeconfig() (err error) {
	cp.Kubeconfig = filepath.Join(cp.Dir, "kubeconfig")
	config := clientcmdapi.Config{
		CurrentContext: "joinery",
		Clusters:       map[string]*clientcmdapi.Cluster{"joinery": {Server: "https://127.0.0.1:" + cp.port, CertificateAuthority: filepath.Join(cp.Dir, "ca.crt")}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {ClientCertificate: filepath.Join(cp.Dir, "admin.crt"), ClientKey: filepath.Join(cp.Dir, "admin.key")}},
		Contexts:       map[string]*clientcmdapi.Context{"joinery": {Cluster: "joinery", AuthInfo: "admin"}},
	}
	if err := errors.Join(clientcmdapi.FlattenConfig(&config), clientcmd.WriteToFile(config, cp.Kubeconfig)); err != nil {
		return err
	}
	cp.Config, err = clientcmd.NewDefaultClientConfig(config, nil).ClientConfig()
	if err != nil {
		return err
	}
	cp.Config.QPS = -1
	cp.Config.WarningHandler = rest.NoWarnings{}
	cp.Client, err = kubernetes.NewForConfig(cp.Config)
	return err
}

// DialAsNode is the network of a simulated machine: the advertised endpoint leads
// to the API server, and any other address fails without a packet being sent.
func (cp *ControlPlane) DialAsNode(ctx context.Context, network, address string) (net.Conn, error) {
	if address != net.JoinHostPort(advertisedIP, cp.port) {
		return nil, fmt.Errorf("dial %s: no route to host", address)
	}
	return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+cp.port)
}

// Err reports a program that has died, with the end of its log.
func (cp *ControlPlane) Err() error {
	var errs []error
	for _, p := range cp.processes {
		errs = append(errs, p.died())
	}
	return errors.Join(errs...)
}

// Stop ends every program and removes Dir.
func (cp *ControlPlane) Stop() {
	for _, p := range slices.Backward(cp.processes) {
		p.kill()
	}
	_ = os.RemoveAll(cp.Dir) // Only a temporary directory would be left.
}

func freePorts(n int) ([]string, error) {
	var ports []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // Held until all are chosen, so that they differ.
		ports = append(ports, strconv.Itoa(int(netip.MustParseAddrPort(listener.Addr().String()).Port())))
	}
	return ports, nil
}
