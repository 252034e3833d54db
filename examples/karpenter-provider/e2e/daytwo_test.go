package e2e

import (
	"context"
	"crypto/ed25519"
	"crypto/x509/pkix"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/instance"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func TestStoppedPreemptedAndDeletedInstancesAreReplaced(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.applyReady("default", minimalSpec+", instanceProfile: cxf-2x4")
	w.apply(pool("web", "default", in("karpenter.sh/capacity-type", "spot")), pods("web", 3))
	w.untilRunning(3)
	old := w.Cloud.Instances()
	w.Cloud.StopInstance(old[0].ID, "stopped_by_host_failure")
	w.Cloud.StopInstance(old[1].ID, "stopped_by_preemption")
	require.NoError(t, w.ibm().DeleteInstance(t.Context(), old[2].ID))

	// The deleted instance is replaced once its Node has fallen silent, which takes real time.
	w.until("three others run", func() bool {
		w.Clock.Advance(400 * time.Millisecond)
		now := w.Cloud.Instances()
		return len(now) == 3 && len(w.claims()) == 3 && w.running() >= 3 && !slices.ContainsFunc(now, func(i ibmsim.Instance) bool {
			return slices.ContainsFunc(old, func(o ibmsim.Instance) bool { return o.ID == i.ID })
		})
	})
	assert.Contains(t, w.events("InstanceInterrupted"), "stopped_by_host_failure")
}

func TestClassInUseOutlivesItsDeletionAndOnlyOurVolumesAreCollected(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, func(o *operator.Options) { o.CollectInterval = time.Second })
	w.applyReady("other", minimalSpec)
	w.applyReady("default", minimalSpec+", blockDeviceMappings: [{deviceName: scratch}, {deviceName: kept, volumeSpec: {deleteOnTermination: false}}]")
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	w.Cloud.DetachVolume(w.Cloud.Volumes()[1].ID)
	require.NoError(t, w.Admin.Delete(t.Context(), w.class("default")))

	w.Clock.Advance(3 * time.Minute)
	passes := w.Cloud.Calls()["list_volumes"]
	w.until("the collector has looked twice", func() bool { return w.Cloud.Calls()["list_volumes"] > passes+2 })
	assert.Len(t, w.Cloud.Volumes(), 3, "the detached volume's node still exists")
	assert.NotNil(t, w.class("default").DeletionTimestamp)

	w.apply(pods("web", 0))
	require.NoError(t, w.Admin.Delete(t.Context(), &w.claims()[0]))
	w.untilLater("the class and two volumes are gone", func() bool {
		return len(w.Cloud.Volumes()) == 1 && apierrors.IsNotFound(w.Admin.Get(t.Context(), client.ObjectKey{Name: "default"}, &v1alpha1.IBMNodeClass{}))
	})
	assert.Equal(t, "kept", w.Cloud.Volumes()[0].AttachmentName)
}

func TestServingCertificatesAreApprovedOnlyForOurNodesOwnAddress(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.applyReady("default", minimalSpec+", kubelet: {serverTLSBootstrap: true}")
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	instance := w.instanceOf("web")
	assert.Contains(t, instance.UserData, "serverTLSBootstrap: true")

	request := func(name, node, address string) {
		_, key, err := ed25519.GenerateKey(nil)
		require.NoError(t, err)
		pem, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}, []string{node}, []net.IP{net.ParseIP(address)})
		require.NoError(t, err)
		asNode := rest.CopyConfig(w.Config)
		asNode.Impersonate = rest.ImpersonationConfig{UserName: "system:node:" + node, Groups: []string{"system:nodes"}}
		_, err = kubernetes.NewForConfigOrDie(asNode).CertificatesV1().CertificateSigningRequests().Create(t.Context(), &certificatesv1.CertificateSigningRequest{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: certificatesv1.CertificateSigningRequestSpec{
				Request: pem, SignerName: certificatesv1.KubeletServingSignerName, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth},
			},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	decision := func(name string) string {
		csr, err := w.Client.CertificatesV1().CertificateSigningRequests().Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		if len(csr.Status.Conditions) == 0 {
			return ""
		}
		return string(csr.Status.Conditions[0].Type)
	}
	request("foreign", "control-plane", "10.243.65.4")
	request("wrong-address", instance.Name, "10.243.65.4")
	request("own", instance.Name, instance.Address.String())
	w.until("ours are decided", func() bool { return decision("own") != "" && decision("wrong-address") != "" })
	assert.Equal(t, "Approved,Denied,", strings.Join([]string{decision("own"), decision("wrong-address"), decision("foreign")}, ","))
}

// slowDeletes is an API server whose deletes never show in the cache. It refuses the first.
type slowDeletes struct {
	client.Writer
	calls int
}

func (s *slowDeletes) Delete(context.Context, client.Object, ...client.DeleteOption) error {
	if s.calls++; s.calls == 1 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestClaimIsEndedOnceHoweverLateTheCacheShowsIt(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, func(o *operator.Options) { o.WatchInterval = time.Hour })
	w.applyReady("default", minimalSpec)
	w.apply(pool("web", "default"), pods("web", 1))
	w.untilRunning(1)
	w.Cloud.StopInstance(w.Cloud.Instances()[0].ID, "stopped_by_host_failure")

	server := &slowDeletes{}
	watcher := &instance.Watcher{Tracker: w.provider.Instances, Placer: w.provider.Placer, Refusals: w.provider.Refusals, Urgent: server}
	require.ErrorIs(t, watcher.Pass(t.Context()), context.DeadlineExceeded)
	for range 3 {
		require.NoError(t, watcher.Pass(t.Context()))
	}
	assert.Equal(t, 2, server.calls)
}
