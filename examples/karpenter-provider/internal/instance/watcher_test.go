package instance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"
)

type eventLog struct{ reasons []string }

func (l *eventLog) Publish(published ...events.Event) {
	for _, event := range published {
		l.reasons = append(l.reasons, event.Reason)
	}
}

// A pass reads the claims and then lists the instances, and a claim can be deleted in between.
func TestInstanceThatWentWithItsClaimIsNoInterruption(t *testing.T) {
	asRead := &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "first"},
		Status:     karpv1.NodeClaimStatus{NodeName: "web"},
	}
	asRead.StatusConditions().SetTrue(karpv1.ConditionTypeInitialized)
	terminating := asRead.DeepCopy()
	terminating.Finalizers = []string{karpv1.TerminationFinalizer}
	terminating.DeletionTimestamp = &metav1.Time{Time: noon}

	for name, c := range map[string]struct {
		cluster *fake.ClientBuilder
		want    []string
	}{
		"the claim remains":          {cluster: fake.NewClientBuilder().WithObjects(asRead.DeepCopy()), want: []string{"InstanceInterrupted"}},
		"the claim is being deleted": {cluster: fake.NewClientBuilder().WithObjects(terminating)},
		"the claim is gone":          {cluster: fake.NewClientBuilder()},
	} {
		cluster := c.cluster.Build()
		var published eventLog
		watcher := &Watcher{Tracker: &Tracker{Client: cluster, Recorder: &published}, Urgent: cluster}
		_, err := watcher.endIfConfirmed(t.Context(), observedInstance{claim: asRead, gone: true})
		require.NoError(t, err, name)
		assert.Equal(t, c.want, published.reasons, name)
	}
}
