package bootstrap

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/suggest"
)

// Kubelet holds the kubelet's settings beyond Config.Resources. Zero values keep the kubelet's defaults.
type Kubelet struct {
	// Version is installed if the image has no kubelet that the cluster supports. The default is the cluster's.
	Version string
	// ClusterDNS replaces the cluster's DNS addresses.
	ClusterDNS  []netip.Addr
	PodsPerCore int32
	// EvictionHard and EvictionSoft map a signal, such as "nodefs.inodesFree", to a quantity or a percentage.
	// A threshold in Config.Resources wins over the same one here, because the scheduler was promised it.
	EvictionHard, EvictionSoft map[string]string
	// EvictionSoftGracePeriod needs an entry for each signal in EvictionSoft.
	EvictionSoftGracePeriod map[string]time.Duration
	// EvictionMaxPodGracePeriod is rounded down to seconds.
	EvictionMaxPodGracePeriod                               time.Duration
	KubeReservedPIDs, SystemReservedPIDs                    int64
	ImageGCHighThresholdPercent, ImageGCLowThresholdPercent *int32
	CPUCFSQuota                                             *bool
	// ServerTLSBootstrap makes the kubelet ask for its serving certificate. Approve it with ReviewServingCSR.
	ServerTLSBootstrap bool
	// ExtraFlags have the form --name or --name=value. Those that Version no longer has are left out, with a warning.
	ExtraFlags []string
}

// check refuses what the kubelet would refuse to start with.
func (k Kubelet) check() joinery.Report {
	report := checkExtraFlags(k.ExtraFlags)
	need := func(ok bool, field, message string) {
		if !ok {
			report.AddError("bootstrap.invalid", "kubelet."+field, message, "correct it")
		}
	}
	need(!slices.Contains(k.ClusterDNS, netip.Addr{}), "clusterDNS", "has an empty address")
	need(k.PodsPerCore >= 0, "podsPerCore", "is negative")
	need(k.KubeReservedPIDs >= 0, "kubeReservedPIDs", "is negative")
	need(k.SystemReservedPIDs >= 0, "systemReservedPIDs", "is negative")
	need(k.EvictionMaxPodGracePeriod >= 0 && k.EvictionMaxPodGracePeriod <= 24*time.Hour, "evictionMaxPodGracePeriod", "must be between zero and a day")
	high, low := ptr.Deref(k.ImageGCHighThresholdPercent, 85), ptr.Deref(k.ImageGCLowThresholdPercent, 80)
	need(0 <= low && low < high && high <= 100, "imageGCHighThresholdPercent",
		fmt.Sprintf("the thresholds are %d and %d (by default 80 and 85), and must satisfy 0 <= low < high <= 100", low, high))
	for _, signal := range slices.Sorted(maps.Keys(k.EvictionSoft)) {
		period, isSet := k.EvictionSoftGracePeriod[signal]
		need(isSet && period >= 0, "evictionSoftGracePeriod", fmt.Sprintf("needs a period for %q", signal))
	}
	for _, signal := range slices.Sorted(maps.Keys(k.EvictionSoftGracePeriod)) {
		need(k.EvictionSoft[signal] != "", "evictionSoft", fmt.Sprintf("%q has a grace period and no threshold", signal))
	}
	return slices.Concat(report, checkThresholds("kubelet.evictionHard", k.EvictionHard), checkThresholds("kubelet.evictionSoft", k.EvictionSoft))
}

func checkThresholds(path string, thresholds map[string]string) joinery.Report {
	var report joinery.Report
	signals := []string{"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree", "pid.available"}
	for _, signal := range slices.Sorted(maps.Keys(thresholds)) {
		if !slices.Contains(signals, signal) {
			report.AddError("bootstrap.invalid", path, fmt.Sprintf("%q is not an eviction signal", signal), suggest.Fix(signal, signals))
		} else if !isThreshold(thresholds[signal]) {
			report.AddError("bootstrap.invalid", path+"."+signal, fmt.Sprintf("%q is not a positive quantity or a percentage", thresholds[signal]), "write it as 500Mi or 10%")
		}
	}
	return report
}

func isThreshold(text string) bool {
	if number, isPercentage := strings.CutSuffix(text, "%"); isPercentage {
		percent, err := strconv.ParseFloat(number, 32)
		return err == nil && percent >= 0 && percent <= 100
	}
	quantity, err := resource.ParseQuantity(text)
	return err == nil && quantity.Sign() > 0
}

func checkResources(r joinery.KubeletResources) joinery.Report {
	var report joinery.Report
	isNegative := func(r joinery.Resources) bool { return min(r.MilliCPU, r.MemoryBytes, r.EphemeralStorageBytes) < 0 }
	if r.MaxPods < 0 || isNegative(r.KubeReserved) || isNegative(r.SystemReserved) || isNegative(r.EvictionHard) {
		report.AddError("bootstrap.invalid", "resources", "has a negative amount", "correct it")
	}
	return report
}
