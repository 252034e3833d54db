package joining

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedv1 "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/join"
)

// overdue is well past a slow boot, and before Karpenter deletes the claim at 15 minutes.
const overdue = 10 * time.Minute

// Progress leaves an event on a claim whose node is overdue, to say how far it got. It is not safe for concurrent use.
type Progress struct {
	Client   client.Client
	Requests typedv1.CertificateSigningRequestInterface
	Account  *cloud.Account
	Owner    ibmcloud.Owner
	Recorder events.Recorder
	Clock    clock.Clock

	told map[types.UID]bool
}

// Pass tells of each overdue claim once.
func (p *Progress) Pass(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, p.Client)
	told := map[types.UID]bool{}
	// Most passes find no claim overdue, and so list nothing.
	requests := sync.OnceValues(func() (*certificatesv1.CertificateSigningRequestList, error) {
		return p.Requests.List(ctx, metav1.ListOptions{})
	})
	for _, claim := range claims {
		if claim.Status.NodeName != "" || cloud.InstanceID(claim) == "" || p.Clock.Since(claim.CreationTimestamp.Time) < overdue {
			continue
		}
		if told[claim.UID] = p.told[claim.UID]; told[claim.UID] {
			continue
		}
		list, listErr := requests()
		if listErr != nil {
			return listErr
		}
		stage, stageErr := p.stage(ctx, claim, list.Items)
		if err = errors.Join(err, stageErr); stageErr == nil {
			cloud.Warn(p.Recorder, claim, "NodeNotRegistered", fmt.Sprintf("No node after %v: %s", overdue, stage))
			told[claim.UID] = true
		}
	}
	p.told = told
	return err
}

// stage works back from the last step of a join to the first.
func (p *Progress) stage(ctx context.Context, claim *karpv1.NodeClaim, requests []certificatesv1.CertificateSigningRequest) (string, error) {
	name := cloud.InstanceName(p.Owner, claim)
	var node corev1.Node
	if err := p.Client.Get(ctx, client.ObjectKey{Name: name}, &node); err == nil {
		return fmt.Sprintf("node %s joined with the provider ID %q, and the claim has %q", name, node.Spec.ProviderID, claim.Status.ProviderID), nil
	}
	diagnosis := join.Diagnose(name, requests)
	if diagnosis.Stage != join.StageNoRequest {
		return diagnosis.Message, nil
	}
	ibm, err := p.Account.Client(ctx, cloud.RegionOf(claim))
	if err != nil {
		return "", err
	}
	instance, err := ibm.Instance(ctx, cloud.InstanceID(claim))
	if errors.Is(err, ibmcloud.ErrNotFound) {
		return "the instance no longer exists", nil
	}
	return fmt.Sprintf("instance %s is %s, and %s", name, instance.Status, diagnosis.Message), err
}
