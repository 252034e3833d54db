package join

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/util/cert"

	"github.com/joinery/joinery/bootstrap"
)

type standings map[string]Standing

func (s standings) Standing(_ context.Context, name string) (Standing, error) { return s[name], nil }
func (standings) Addresses(context.Context, string) ([]netip.Addr, error)     { return nil, nil }

// cluster has a reviewer whose clock moves only when a test moves it.
type cluster struct {
	t        *testing.T
	kube     *fake.Clientset
	now      time.Time
	approver *Approver
	reviewer *reviewer
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, kube: fake.NewClientset(), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	c.approver = &Approver{
		Kube:     c.kube,
		Expected: standings{"web": Wanted, "gone": Unwanted},
		Logger:   slog.New(slog.DiscardHandler),
		Now:      func() time.Time { return c.now },
	}
	c.reviewer = c.approver.newReviewer()
	return c
}

// ask makes a request with a new key and a new token for the node, as the API server would present it.
func (c *cluster) ask(name, node string) {
	ctx := c.t.Context()
	secrets := c.kube.CoreV1().Secrets(metav1.NamespaceSystem)
	token, err := bootstrap.IssueToken(ctx, secrets, bootstrap.TokenRequest{NodeName: node})
	require.NoError(c.t, err)
	secret, err := secrets.Get(ctx, "bootstrap-token-"+token.ID(), metav1.GetOptions{})
	require.NoError(c.t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(c.t, err)
	text, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}, nil, nil)
	require.NoError(c.t, err)
	c.now = c.now.Add(time.Second)
	_, err = c.kube.CertificatesV1().CertificateSigningRequests().Create(ctx, &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(c.now)},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    text,
			SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
			Username:   "system:bootstrap:" + token.ID(),
			Groups:     strings.Split(string(secret.Data["auth-extra-groups"])+secret.StringData["auth-extra-groups"], ","),
		},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
}

func (c *cluster) requests() []certificatesv1.CertificateSigningRequest {
	list, err := c.kube.CertificatesV1().CertificateSigningRequests().List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	return list.Items
}

// review returns each request's decision afterwards.
func (c *cluster) review(node string, joined bool) map[string]string {
	var ofNode []*certificatesv1.CertificateSigningRequest
	for _, request := range c.requests() {
		if nodeNameOf(&request) == node {
			ofNode = append(ofNode, &request)
		}
	}
	_, err := c.reviewer.reviewNode(c.t.Context(), node, joined, ofNode)
	require.NoError(c.t, err)
	decisions := map[string]string{}
	for _, request := range c.requests() {
		for _, condition := range request.Status.Conditions {
			decisions[request.Name] = string(condition.Type)
		}
	}
	return decisions
}

func TestOnlyAWantedNodeIsApprovedAndAForeignOneIsLeftAlone(t *testing.T) {
	c := newCluster(t)
	var decisions map[string]string
	for _, node := range []string{"web", "gone", "theirs"} {
		c.ask(node, node)
		decisions = c.review(node, false)
	}
	assert.Equal(t, map[string]string{"web": "Approved", "gone": "Denied"}, decisions)

	for node, want := range map[string]Stage{"web": StageNotSigned, "gone": StageDenied, "theirs": StageNotApproved, "mute": StageNoRequest} {
		assert.Equal(t, want, Diagnose(node, c.requests()).Stage, node)
	}
}

func TestSecondKeyWaitsAcrossARestartAndIsDeniedOnceTheNodeJoins(t *testing.T) {
	c := newCluster(t)
	c.ask("first", "web")
	c.ask("second", "web")
	assert.Equal(t, map[string]string{"first": "Approved"}, c.review("web", false))
	c.reviewer = c.approver.newReviewer()
	assert.Equal(t, map[string]string{"first": "Approved"}, c.review("web", false))

	assert.Equal(t, "Denied", c.review("web", true)["second"])
	secrets, err := c.kube.CoreV1().Secrets(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, secrets.Items, "the tokens are revoked")
}

func TestSecondKeyTakesOverIfNoNodeComes(t *testing.T) {
	c := newCluster(t)
	c.ask("first", "web")
	c.ask("second", "web")
	c.ask("third", "web")
	c.review("web", false)
	c.now = c.now.Add(registerWithin)
	assert.Equal(t, map[string]string{"first": "Approved", "second": "Approved"}, c.review("web", false))
}

func TestGateOpensOnlyForAReadyAgentOnItsOwnNode(t *testing.T) {
	other := corev1.Taint{Key: "other", Effect: corev1.TaintEffectNoSchedule}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.NodeSpec{Taints: []corev1.Taint{GateTaint(), other}}}
	gate := Gate{Nodes: fake.NewClientset(node).CoreV1().Nodes(), DaemonSet: "kube-system/agent"}
	pod := func(daemonSet, nodeName string, ready corev1.ConditionStatus) corev1.Pod {
		owner := metav1.OwnerReference{Kind: "DaemonSet", Name: daemonSet, Controller: new(true)}
		return corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", OwnerReferences: []metav1.OwnerReference{owner}},
			Spec:       corev1.PodSpec{NodeName: nodeName},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}
	}
	pods := []corev1.Pod{pod("agent", "web", "False"), pod("agent", "elsewhere", "True"), pod("logs", "web", "True")}
	open, err := gate.TryOpen(t.Context(), node, pods)
	require.NoError(t, err)
	assert.False(t, open)

	open, err = gate.TryOpen(t.Context(), node, append(pods, pod("agent", "web", "True")))
	require.NoError(t, err)
	assert.True(t, open)
	stored, err := gate.Nodes.Get(t.Context(), "web", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, []corev1.Taint{other}, stored.Spec.Taints)
}

func TestRequestsAreDecidedThoughTheTokenCannotBeRevoked(t *testing.T) {
	c := newCluster(t)
	c.ask("late", "web")
	c.kube.PrependReactor("delete", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, assert.AnError })
	_, err := c.reviewer.reviewNode(t.Context(), "web", true, []*certificatesv1.CertificateSigningRequest{&c.requests()[0]})
	require.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, StageDenied, Diagnose("web", c.requests()).Stage)
}

func TestCheckRightsNamesEachMissingRight(t *testing.T) {
	kube := fake.NewClientset()
	kube.PrependReactor("create", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		created, _ := action.(clienttesting.CreateAction)
		switch review := created.GetObject().(type) {
		case *authorizationv1.SelfSubjectAccessReview:
			right := review.Spec.ResourceAttributes
			review.Status.Allowed = right.Subresource != "approval" && right.Verb != "delete"
		case *authorizationv1.SubjectAccessReview:
			review.Status.Allowed = review.Spec.ResourceAttributes.Subresource == ""
		}
		return true, created.GetObject(), nil
	})
	report, err := CheckRights(t.Context(), kube)
	require.NoError(t, err)
	require.Len(t, report, 1)
	assert.Equal(t, "the controller may not delete secrets, update certificatesigningrequests/approval", report[0].Message)
}

func TestAttemptsShareATokenUntilHalfItsLifeHasGone(t *testing.T) {
	c := newCluster(t)
	secrets := c.kube.CoreV1().Secrets(metav1.NamespaceSystem)
	tokens := &Tokens{Secrets: secrets}
	issuedAfterAttempts := func() int {
		var attempts sync.WaitGroup
		for range 8 {
			attempts.Go(func() {
				_, err := tokens.For(t.Context(), bootstrap.TokenRequest{NodeName: "web", Now: c.approver.Now})
				assert.NoError(t, err)
			})
		}
		attempts.Wait()
		list, err := secrets.List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		return len(list.Items)
	}
	assert.Equal(t, 1, issuedAfterAttempts())
	c.now = c.now.Add(30 * time.Minute)
	assert.Equal(t, 2, issuedAfterAttempts())
}
