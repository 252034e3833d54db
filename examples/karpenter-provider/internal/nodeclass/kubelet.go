package nodeclass

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/internal/suggest"
)

// readKubelet splits the settings into what the scheduler must know, and the rest.
func readKubelet(k *v1alpha1.Kubelet) (overhead instancetype.Overhead, kubelet bootstrap.Kubelet, report joinery.Report) {
	if k == nil {
		return overhead, kubelet, nil
	}
	kubelet = bootstrap.Kubelet{
		Version: k.Version, PodsPerCore: k.PodsPerCore, EvictionHard: k.EvictionHard, EvictionSoft: k.EvictionSoft,
		EvictionSoftGracePeriod: map[string]time.Duration{}, EvictionMaxPodGracePeriod: time.Duration(k.EvictionMaxPodGracePeriod) * time.Second,
		ImageGCHighThresholdPercent: k.ImageGCHighThresholdPercent, ImageGCLowThresholdPercent: k.ImageGCLowThresholdPercent,
		CPUCFSQuota: k.CPUCFSQuota, ServerTLSBootstrap: k.ServerTLSBootstrap,
	}
	for signal, period := range k.EvictionSoftGracePeriod {
		kubelet.EvictionSoftGracePeriod[signal] = period.Or(0)
	}
	for i, text := range k.ClusterDNS {
		address, err := netip.ParseAddr(text)
		if err != nil {
			report.AddError("nodeclass.invalid", fmt.Sprintf("spec.kubelet.clusterDNS[%d]", i), fmt.Sprintf("%q is not an IP address", text), "correct it")
			continue
		}
		kubelet.ClusterDNS = append(kubelet.ClusterDNS, address)
	}
	overhead.MaxPods = k.MaxPods
	overhead.KubeReserved, kubelet.KubeReservedPIDs = readReservation(&report, "spec.kubelet.kubeReserved", k.KubeReserved)
	overhead.SystemReserved, kubelet.SystemReservedPIDs = readReservation(&report, "spec.kubelet.systemReserved", k.SystemReserved)
	overhead.MemoryEviction, overhead.StorageEviction = readThreshold(k.EvictionHard["memory.available"]), readThreshold(k.EvictionHard["nodefs.available"])
	return overhead, kubelet, append(report, at("spec.kubelet", overhead.Check())...)
}

func readReservation(report *joinery.Report, path string, amounts map[string]string) (reservation instancetype.Reservation, pids int64) {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount, err := resource.ParseQuantity(amounts[name])
		switch {
		case err != nil || amount.Sign() < 0:
			report.AddError("nodeclass.invalid", path+"."+name, fmt.Sprintf("%q is not an amount", amounts[name]), "write it like 200m or 512Mi")
		case name == "cpu":
			reservation.MilliCPU = new(amount.MilliValue())
		case name == "memory":
			reservation.MemoryBytes = new(amount.Value())
		case name == "ephemeral-storage":
			reservation.EphemeralStorageBytes = new(amount.Value())
		case name == "pid":
			pids = amount.Value()
		default:
			report.AddError("nodeclass.invalid", path, fmt.Sprintf("%q cannot be reserved", name), suggest.Fix(name, []string{"cpu", "memory", "ephemeral-storage", "pid"}))
		}
	}
	return reservation, pids
}

// readThreshold returns nil for none, and for text that package bootstrap will report.
func readThreshold(text string) *instancetype.Threshold {
	if number, isPercent := strings.CutSuffix(text, "%"); isPercent {
		if percent, err := strconv.ParseFloat(number, 64); err == nil {
			return &instancetype.Threshold{Percent: percent}
		}
	} else if amount, err := resource.ParseQuantity(text); err == nil {
		return &instancetype.Threshold{Bytes: amount.Value()}
	}
	return nil
}
