package operator

import (
	"context"
	"net/netip"
	"time"

	"github.com/awslabs/operatorpkg/controller"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/join"
)

func newJoinControllers(s *Shared, o Options, addressOf func(context.Context, *karpv1.NodeClaim) (netip.Addr, error)) []controller.Controller {
	gate := &join.Gate{Client: s.Client, Classes: s.Classes, Recorder: s.Recorder, Clock: s.Clock}
	progress := &join.Progress{Client: s.Client, Account: s.Account, Owner: s.Owner, Recorder: s.Recorder, Clock: s.Clock}
	return []controller.Controller{
		&join.Approver{Clock: s.Clock, Client: s.Client, Tokens: s.Kube.CoreV1().Secrets(metav1.NamespaceSystem), Owner: s.Owner, AddressOf: addressOf},
		loop{name: "join.gate", interval: time.Second, pass: gate.Pass},
		loop{name: "join.progress", interval: o.WatchInterval, pass: progress.Pass},
	}
}
