package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/internal/simnode"
)

// joiner asks for certificates with the token of a machine that never boots.
type joiner struct {
	w        *world
	client   kubernetes.Interface
	nodeName string
}

func newJoiner(t *testing.T) joiner {
	w := newWorld(t, sandbox.Options{BeforeBoot: func(m *simnode.Machine) { m.BootTime = time.Hour }})
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.until("a machine is launched", func() bool { return len(w.Cloud.Instances()) == 1 })
	token := w.tokens()[0].Data
	config := rest.AnonymousClientConfig(w.Config)
	config.BearerToken = string(token["token-id"]) + "." + string(token["token-secret"])
	return joiner{w: w, client: kubernetes.NewForConfigOrDie(config), nodeName: w.instanceNames()[0]}
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func (j joiner) ask(name string, key *ecdsa.PrivateKey) {
	request, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + j.nodeName, Organization: []string{"system:nodes"}}, nil, nil)
	require.NoError(j.w.t, err)
	_, err = j.client.CertificatesV1().CertificateSigningRequests().Create(j.w.t.Context(), &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    request,
			SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{})
	require.NoError(j.w.t, err)
}

func (j joiner) decision(name string) certificatesv1.RequestConditionType {
	csr, err := j.w.Client.CertificatesV1().CertificateSigningRequests().Get(j.w.t.Context(), name, metav1.GetOptions{})
	require.NoError(j.w.t, err)
	if len(csr.Status.Conditions) == 0 {
		return ""
	}
	return csr.Status.Conditions[0].Type
}

func (j joiner) untilApproved(name string) {
	j.w.until(name+" is approved", func() bool { return j.decision(name) == certificatesv1.CertificateApproved })
}

func TestTokenGivesOneMachineItsIdentity(t *testing.T) {
	j := newJoiner(t)
	key := newKey(t)
	j.ask("first", key)
	j.untilApproved("first")
	require.NoError(t, j.w.provider.Stop())
	j.w.startProvider()

	j.ask("second-machine", newKey(t))
	j.ask("first-again", key)
	j.untilApproved("first-again")
	j.w.apply("{apiVersion: v1, kind: Node, metadata: {name: " + j.nodeName + "}}")
	j.w.until("the second machine has its answer", func() bool { return j.decision("second-machine") != "" })
	assert.Equal(t, certificatesv1.CertificateDenied, j.decision("second-machine"))
}

func TestKubeletThatLostItsKeyInARestartStillJoins(t *testing.T) {
	j := newJoiner(t)
	j.ask("before", newKey(t))
	j.untilApproved("before")
	j.ask("after", newKey(t))
	j.w.Clock.Advance(2 * time.Minute)
	j.untilApproved("after")
}
