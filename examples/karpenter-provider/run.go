package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/go-logr/zapr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
	"sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/joinery/joinery/examples/karpenter-provider/internal/operator"
	"github.com/joinery/joinery/ibmcloud"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Long: `Run the controller against a cluster and IBM Cloud.

The API keys are ibmApiKey and vpcApiKey of the Secret karpenter-ibm-credentials,
or else IBMCLOUD_API_KEY and VPC_API_KEY. One key is enough.`,
		Example: "  IBMCLOUD_API_KEY=... karpenter-provider run --kubeconfig ~/.kube/config",
		Args:    cobra.NoArgs,
	}
	o := operator.Options{Core: &options.Options{}, Clock: clock.RealClock{}}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	var simulator string

	flags := cmd.Flags()
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "kubeconfig `file`; the default is kubectl's, or the pod's service account")
	flags.StringVar(&o.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), "karpenter"), "namespace of the credentials and the lease")
	flags.StringVar(&o.ClusterID, "cluster-id", os.Getenv("CLUSTER_ID"), "what marks this cluster's instances; the default is the UID of kube-system")
	flags.StringVar(&o.BindAddress, "bind-address", "", "address for metrics and probes; the default is every interface")
	flags.StringVar(&simulator, "ibm-endpoint", "", "one `URL` in place of every IBM Cloud service, such as a simulator's")
	flags.Float64Var(&o.IBM.RequestsPerSecond, "ibm-requests-per-second", 20, "most calls a second to each IBM Cloud service")
	flags.BoolVar(&o.CollectDryRun, "gc-dry-run", false, "log the instances that have no NodeClaim, and leave them")
	flags.IntVar(&o.CollectLimit, "gc-limit", 20, "most instances without a NodeClaim that one pass deletes")

	core := &options.FlagSet{FlagSet: flag.NewFlagSet("karpenter", flag.ContinueOnError)}
	o.Core.AddFlags(core)
	o.Core.LeaderElectionName = cmp.Or(os.Getenv("LEADER_ELECTION_NAME"), operator.LeaseName)
	flags.AddGoFlagSet(core.FlagSet)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := o.Core.Parse(core); err != nil { // Cobra has set the values, and this checks them.
			return err
		}
		if o.Core.MemoryLimit > 0 {
			debug.SetMemoryLimit(o.Core.MemoryLimit / 10 * 9)
		}
		logger, err := logging.DefaultZapConfig(o.Core.ToContext(cmd.Context()), "controller").Build()
		if err != nil {
			return fmt.Errorf("opening the log: %w", err)
		}
		o.Logger = zapr.NewLogger(logger)
		log.SetLogger(o.Logger)
		klog.SetLogger(o.Logger)

		o.IBM.APIKey, o.IBM.VPCAPIKey = os.Getenv("IBMCLOUD_API_KEY"), os.Getenv("VPC_API_KEY")
		if simulator != "" {
			o.IBM.Endpoints = ibmcloud.EndpointsAt(simulator)
		}
		if o.Config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig(); err != nil {
			return fmt.Errorf("loading the kubeconfig: %w", err)
		}
		assembled, err := operator.New(cmd.Context(), o)
		if err != nil {
			return err
		}
		return assembled.Run(cmd.Context())
	}
	return cmd
}
