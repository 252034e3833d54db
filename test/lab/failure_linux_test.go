package lab_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/test/lab"
)

// One guest has every fault at once. Each is mended in turn, and the unit's own retries find the next.
func TestEachFailedStepIsNamedAndRetried(t *testing.T) {
	w := lab.Enter(t)
	g := w.NewGuest(t, "unlucky", lab.Bare)
	config := configFor(t, w, g)
	ca, token := config.Cluster.CABundle, config.Token.Reveal()
	config.Cluster.CABundle = w.MirrorCA
	config.Cluster.APIServerEndpoints = []string{strings.Replace(config.Cluster.APIServerEndpoints[0], w.Endpoint().Addr().String(), "kubernetes", 1)}
	config.Mirrors.Kubernetes = mirror + "/corrupt"
	config.PostJoinScript = "exit 3"
	g.Write("/root/ca.crt", ca)
	g.Write("/usr/local/bin/date", "#!/bin/sh\n[ $# = 1 ] || exec /bin/date \"$@\"\nexec /bin/date -d '1 hour' \"$@\"\n")
	g.Write("/usr/local/bin/kubelet", "#!/bin/sh\necho Kubernetes v1.99.0\n")
	g.Write("/usr/local/bin/apt-get", `#!/bin/sh
case "$*" in *install*)
  echo >>/run/attempts
  if [ -e /root/locked ] || [ "$(wc -l </run/attempts)" -le 3 ]; then echo 'E: Could not get lock /var/lib/dpkg/lock-frontend' >&2; exit 100; fi
esac
exec /usr/bin/apt-get "$@"`)
	g.Write("/root/locked", "")
	g.Launch(strings.Replace(render(t, config), token, "abcdef.0123456789abcdef", 1))

	for _, fault := range []struct{ step, remedy string }{
		{"dns", "echo 10.243.65.250 kubernetes >>/etc/hosts"},
		{"tcp", "sed -i s/10.243.65.250/" + w.Endpoint().Addr().String() + "/ /etc/hosts"},
		{"clock", "rm /usr/local/bin/date"},
		// The right CA in the machine's trust store is not enough.
		{"tls", "cp /root/ca.crt /usr/local/share/ca-certificates && update-ca-certificates && : >/run/joinery/status"},
		{"tls", ": >/run/joinery/status"},
		{"tls", "cp /root/ca.crt /etc/kubernetes/pki/ca.crt"},
		{"token", "sed -i s/abcdef.0123456789abcdef/" + token + "/ /etc/joinery/bootstrap.conf"},
		{"runtime-install", "rm /root/locked /run/attempts"},
		{"kubelet-checksum", "grep -q 1.99 /usr/local/bin/kubelet && sed -i s/corrupt/kubernetes/ /etc/joinery/join.env"},
	} {
		g.AwaitStatus("join failed at step " + fault.step + ": ")
		assert.Contains(t, g.Run("cat /dev/console"), "joinery: join failed at step "+fault.step)
		g.Run(fault.remedy)
	}
	assert.Equal(t, config.Cluster.Version, w.AwaitReady(g).Status.NodeInfo.KubeletVersion, "a kubelet newer than the cluster is replaced")
	g.AwaitStatus("joined, but the post-join script exited with 3")
	assert.Equal(t, "1\n", g.Run("grep -ac 'step runtime-install' /dev/console"), "a lock that is held three times does not fail the step")
	assert.NotContains(t, g.Run("journalctl; cat /dev/console"), token)
}
