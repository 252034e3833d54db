// Package provider is Karpenter's CloudProvider for IBM Cloud VPC, and the loops that look after its instances.
package provider

import (
	"sync"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/iks"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/nodeclass"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/placement"
)

// Provider launches and removes instances. It is safe for concurrent use.
type Provider struct {
	Client   client.Client
	Tokens   bootstrap.TokenSecrets
	Account  *cloud.Account
	Classes  *nodeclass.Store
	Placer   *placement.Placer
	Owner    ibmcloud.Owner
	Recorder events.Recorder
	Clock    clock.Clock
	Workers  *iks.Workers

	// claimsCounted reports whether the Placer knows the claims that existed at start.
	claimsCounted func() bool

	queue     launchQueue
	inventory inventory

	mu sync.Mutex
	// ledSince tells the claims that an earlier leader may have worked on.
	ledSince time.Time
	// usedAt has when a class or a claim was last seen in each VPC.
	usedAt map[scope]time.Time
	offers map[offersKey]*offers
	tokens map[string]bootstrap.Token // Of launches that may be retried, by instance name.
}

var _ cloudprovider.CloudProvider = (*Provider)(nil)

// Name labels the provider's metrics.
func (*Provider) Name() string { return "ibmcloud" }

// GetSupportedNodeClasses returns the one kind.
func (*Provider) GetSupportedNodeClasses() []status.Object {
	return []status.Object{&v1alpha1.IBMNodeClass{}}
}

// RepairPolicies has a node replaced when it has not been Ready for half an hour, under the NodeRepair gate.
func (*Provider) RepairPolicies() []cloudprovider.RepairPolicy {
	return []cloudprovider.RepairPolicy{
		{ConditionType: corev1.NodeReady, ConditionStatus: corev1.ConditionFalse, TolerationDuration: 30 * time.Minute},
		{ConditionType: corev1.NodeReady, ConditionStatus: corev1.ConditionUnknown, TolerationDuration: 30 * time.Minute},
	}
}
