package lab_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/test/lab"
)

const kubeadmToken = "kubead.0123456789abcdef"

// kubeadmUserData has real kubeadm prepare the cluster, and returns the least user data that runs `kubeadm join`.
func kubeadmUserData(t *testing.T, w *lab.World) string {
	version, err := w.Client.Discovery().ServerVersion()
	require.NoError(t, err)
	admin, err := os.ReadFile(w.Kubeconfig)
	require.NoError(t, err)
	dir := t.TempDir()
	kubeconfig, config := filepath.Join(dir, "admin.conf"), filepath.Join(dir, "kubeadm.yaml")
	require.NoError(t, os.WriteFile(kubeconfig, []byte(strings.ReplaceAll(string(admin), "127.0.0.1", w.Endpoint().Addr().String())), 0o600))
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: %s}]
localAPIEndpoint: {advertiseAddress: %s, bindPort: %d}
nodeRegistration: {criSocket: "unix:///run/containerd/containerd.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: %s
networking: {podSubnet: 172.16.0.0/14, serviceSubnet: 172.21.0.0/16}
`, kubeadmToken, w.Endpoint().Addr(), w.Endpoint().Port(), version.GitVersion), 0o600))
	for _, phase := range []string{"upload-config all", "bootstrap-token"} {
		output, err := exec.Command("kubeadm", append(strings.Fields("init phase "+phase), "--config", config, "--kubeconfig", kubeconfig)...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	// kubeadm would otherwise be timed waiting for this.
	require.Eventually(t, func() bool {
		info, err := w.Client.CoreV1().ConfigMaps(metav1.NamespacePublic).Get(t.Context(), "cluster-info", metav1.GetOptions{})
		return err == nil && info.Data["jws-kubeconfig-"+kubeadmToken[:6]] != ""
	}, time.Minute, 100*time.Millisecond)
	return fmt.Sprintf(sample(t, "kubeadm.yaml"), w.Endpoint(), kubeadmToken)
}

// The figures are reported and not asserted, since they depend on the machine and its load.
func TestBootToReadyBesideKubeadm(t *testing.T) {
	const rounds = 9
	w := lab.Enter(t)
	kubeadm := kubeadmUserData(t, w)
	seconds := map[string][]float64{}
	for round := range rounds {
		order := []string{"joinery", "kubeadm"}
		if round%2 == 1 {
			slices.Reverse(order)
		}
		for _, way := range order {
			t.Run(way, func(t *testing.T) {
				g, userData := w.NewGuest(t, way, lab.Prepared), kubeadm
				if way == "joinery" {
					config := configFor(t, w, g)
					config.ExtraCAs, config.Mirrors = "", bootstrap.Mirrors{} // kubeadm gets none either.
					userData = render(t, config)
				}
				g.Launch(userData)
				node := w.AwaitReady(g)
				seconds[way] = append(seconds[way], time.Since(g.Started).Seconds())
				assert.Equal(t, way == "joinery", node.Spec.ProviderID != "")
			})
		}
	}
	for _, way := range []string{"joinery", "kubeadm"} {
		require.Len(t, seconds[way], rounds)
		t.Logf("%s: boot to Ready in %.1f s, the median of %.1f", way, slices.Sorted(slices.Values(seconds[way]))[rounds/2], seconds[way])
	}
}
