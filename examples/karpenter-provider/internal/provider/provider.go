// Package provider is Karpenter's CloudProvider for IBM Cloud VPC.
package provider

import (
	"context"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
)

// Launcher offers instance types and launches them.
type Launcher interface {
	GetInstanceTypes(ctx context.Context, pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error)
	Create(ctx context.Context, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, error)
}

// Instances finds and removes what has been launched.
type Instances interface {
	Get(ctx context.Context, providerID string) (*karpv1.NodeClaim, error)
	List(ctx context.Context) ([]*karpv1.NodeClaim, error)
	Delete(ctx context.Context, claim *karpv1.NodeClaim) error
}

// DriftDetector says why a NodeClaim no longer matches its class.
type DriftDetector interface {
	IsDrifted(ctx context.Context, claim *karpv1.NodeClaim) (cloudprovider.DriftReason, error)
}

// Provider is the CloudProvider. It has no state of its own.
type Provider struct {
	Launcher
	Instances
	DriftDetector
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
