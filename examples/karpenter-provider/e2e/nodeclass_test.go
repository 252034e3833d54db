package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/sandbox"
	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func specWith(old, replacement string) string {
	return strings.Replace(minimalSpec, old, replacement, 1)
}

// problem waits for a condition to be False, and returns its message.
func (w *world) problem(class, condition string) string {
	w.t.Helper()
	w.until(class+" is not "+condition, func() bool { return w.class(class).StatusConditions().Get(condition).IsFalse() })
	conditions := w.class(class).StatusConditions()
	assert.True(w.t, conditions.Root().IsFalse())
	return conditions.Get(condition).Message
}

func TestMistakenClassIsNotReadyAndLaunchesNothing(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	vpcID := ibmsim.DefaultAccount().VPCs[0].ID
	mistakes := []struct{ spec, condition, message string }{
		{specWith("default-vpc", "default-vcp"), v1alpha1.ConditionVPCReady, `spec.vpc: there is no VPC "eu-de-default-vcp"; nearest valid: eu-de-default-vpc`},
		{specWith("eu-de-default-vpc", vpcID+"0"), v1alpha1.ConditionVPCReady, "nearest valid: " + vpcID + " (eu-de-default-vpc)"},
		{specWith("04-2", "04-9"), v1alpha1.ConditionImageReady, `spec.image: there is no image "ibm-ubuntu-24-04-9-minimal-amd64-1"; nearest valid: ibm-ubuntu-24-04-2-minimal-amd64-1`},
		{specWith("24-04-2-minimal-amd64-1", "20-04-6-minimal-amd64-8"), v1alpha1.ConditionImageReady, "is obsolete"},
		{specWith("k8s-workers", "default, k8s-worker"), v1alpha1.ConditionSecurityGroupsReady, `spec.securityGroups[1]: there is no security group "k8s-worker"; nearest valid: k8s-workers`},
		{minimalSpec + ", subnet: worker-3", v1alpha1.ConditionSubnetsReady, `spec.subnet: there is no subnet "worker-3"; nearest valid: workers-3, workers-1`},
		{minimalSpec + ", subnet: workers-3, zone: eu-de-1", v1alpha1.ConditionSubnetsReady, "spec.subnet: the subnet is in eu-de-3"},
		{minimalSpec + ", zone: eu-de-4", v1alpha1.ConditionSubnetsReady, "spec.zone: the VPC has no subnet in eu-de-4; nearest valid: eu-de-1"},
		{minimalSpec + ", instanceProfile: bx2-4x15", v1alpha1.ConditionInstanceTypesReady, `spec.instanceProfile: there is no profile "bx2-4x15"; nearest valid: bx2-4x16`},
		{minimalSpec + ", instanceProfile: bz2-2x8", v1alpha1.ConditionInstanceTypesReady, "nodeclass.image-architecture"},
		{minimalSpec + ", instanceRequirements: {architecture: arm64}", v1alpha1.ConditionInstanceTypesReady, "architecture arm64"},
		{minimalSpec + `, apiServerEndpoint: "https://127.0.0.1:6443"`, v1alpha1.ConditionBootstrapReady, "discovery.endpoint-loopback"},
		{minimalSpec + ", userData: apt-get update", v1alpha1.ConditionBootstrapReady, "spec.userData"},
	}
	for i, mistake := range mistakes {
		name := fmt.Sprint("wrong", i)
		w.apply(class(name, mistake.spec), pool(name, name), pods(name, 1))
	}
	for i, mistake := range mistakes {
		assert.Contains(t, w.problem(fmt.Sprint("wrong", i), mistake.condition), mistake.message)
	}
	for _, name := range []string{"wrong0", "absent"} {
		_, err := w.provider.Provider.Create(t.Context(), &karpv1.NodeClaim{Spec: karpv1.NodeClaimSpec{NodeClassRef: &karpv1.NodeClassReference{Name: name}}})
		assert.True(t, cloudprovider.IsNodeClassNotReadyError(err), "%v", err)
	}

	// Once one is corrected its pod runs, which shows that Karpenter has considered them all.
	w.applyReady("wrong0", minimalSpec)
	w.untilRunning(1)
	assert.Equal(t, 1, w.Cloud.Calls()["create_instance"])

	for spec, message := range map[string]string{
		minimalSpec + ", instanceProfile: bx2-2x8, instanceRequirements: {}":       "not both",
		minimalSpec + ", zone: us-south-1":                                         "must be in the region",
		minimalSpec + `, apiServerEndpoint: "https://<INTERNAL-IP>:6443"`:          "must be an https URL",
		minimalSpec + `, instanceRequirements: {maximumHourlyPrice: "1,000"}`:      "no comma",
		specWith("image: ibm-ubuntu-24-04-2-minimal-amd64-1", "subnet: workers-1"): "spec.image",
	} {
		require.ErrorContains(t, w.ApplyYAML(t.Context(), class("refused", spec)), message)
	}
}

func TestWrongAPIKeyIsReportedWithoutTheKeyAndCanBeCorrected(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	secret := func(vpcKey string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: karpenter-ibm-credentials, namespace: karpenter}, stringData: {vpcApiKey: " + vpcKey + "}}"
	}
	w.apply(secret("hunter2"), class("default", minimalSpec))
	assert.Contains(t, w.problem("default", v1alpha1.ConditionCredentialsReady), "API key is not valid")
	assert.NotContains(t, fmt.Sprint(w.class("default").Status, w.log.String()), "hunter2")

	w.apply(secret(ibmsim.APIKey))
	w.untilLater("the class is Ready", func() bool { return w.class("default").StatusConditions().Root().IsTrue() })
}

func TestOutageAtIBMLeavesAReadyClassReady(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.applyReady("default", minimalSpec)
	w.Cloud.SetFaults(ibmsim.Faults{Rate: 1, Kinds: []ibmsim.Fault{ibmsim.FaultEdgeError}})
	w.apply(strings.Replace(class("default", minimalSpec), "name: default", "name: default, annotations: {look: again}", 1))
	w.until("the check has failed", func() bool { return strings.Contains(w.log.String(), "list_vpcs: no clear answer") })
	assert.True(t, w.class("default").StatusConditions().Root().IsTrue())
}
