package bootstrap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	kubeletapis "k8s.io/kubelet/pkg/apis"
	"sigs.k8s.io/yaml"

	"github.com/joinery/joinery"
)

const caPath = "/etc/kubernetes/pki/ca.crt"

func kubeletFiles(c Config, flags []string) ([]file, error) {
	config, configErr := marshalSparse(linuxKubeletConfiguration(c))
	kubeconfig, kubeconfigErr := bootstrapKubeconfig(c)
	return []file{
		{Path: caPath, Content: strings.Join(certificatesOf(c.Cluster.CABundle), "")},
		// Not at kubeadm's path, where a kubelet that the image has enabled would use it without our labels.
		{Path: "/etc/joinery/bootstrap.conf", Content: string(kubeconfig), Permissions: "0600"},
		{Path: "/var/lib/kubelet/config.yaml", Content: string(config)},
		{Path: "/etc/joinery/kubelet.env", Content: "KUBELET_FLAGS=\"" + strings.Join(flags, " ") + "\"\n"},
		{Path: "/etc/systemd/system/kubelet.service", Content: compact(kubeletUnit)},
		// Hides the drop-in of kubeadm's package, which would replace our command line.
		{Path: "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf"},
	}, errors.Join(configErr, kubeconfigErr)
}

func bootstrapKubeconfig(c Config) ([]byte, error) {
	return yaml.Marshal(clientcmdv1.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: "join",
		Clusters:  []clientcmdv1.NamedCluster{{Name: "cluster", Cluster: clientcmdv1.Cluster{Server: c.Cluster.APIServerEndpoints[0], CertificateAuthority: caPath}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: "join", AuthInfo: clientcmdv1.AuthInfo{Token: c.Token.Reveal()}}},
		Contexts:  []clientcmdv1.NamedContext{{Name: "join", Context: clientcmdv1.Context{Cluster: "cluster", AuthInfo: "join"}}},
	})
}

func kubeletConfiguration(c Config) *kubeletv1beta1.KubeletConfiguration {
	k := c.Kubelet
	config := &kubeletv1beta1.KubeletConfiguration{
		TypeMeta:                    metav1.TypeMeta{APIVersion: kubeletv1beta1.SchemeGroupVersion.String(), Kind: "KubeletConfiguration"},
		CgroupDriver:                string(cgroupDriver(c.Cluster.Runtime)),
		ClusterDomain:               c.Cluster.Domain,
		RotateCertificates:          true,
		ServerTLSBootstrap:          k.ServerTLSBootstrap,
		MaxPods:                     c.Resources.MaxPods,
		PodsPerCore:                 k.PodsPerCore,
		KubeReserved:                withPIDs(reserved(c.Resources.KubeReserved), k.KubeReservedPIDs),
		SystemReserved:              withPIDs(reserved(c.Resources.SystemReserved), k.SystemReservedPIDs),
		EvictionHard:                evictionHard(c),
		EvictionSoft:                k.EvictionSoft,
		EvictionSoftGracePeriod:     map[string]string{},
		EvictionMaxPodGracePeriod:   int32(k.EvictionMaxPodGracePeriod.Seconds()),
		ImageGCHighThresholdPercent: k.ImageGCHighThresholdPercent,
		ImageGCLowThresholdPercent:  k.ImageGCLowThresholdPercent,
		CPUCFSQuota:                 k.CPUCFSQuota,
	}
	config.Authentication.X509.ClientCAFile = caPath
	for _, address := range clusterDNS(c) {
		config.ClusterDNS = append(config.ClusterDNS, address.String())
	}
	for signal, period := range k.EvictionSoftGracePeriod {
		config.EvictionSoftGracePeriod[signal] = period.String()
	}
	for _, taint := range c.Taints {
		// The API server refuses a Node that has one twice.
		if !slices.ContainsFunc(config.RegisterWithTaints, func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			config.RegisterWithTaints = append(config.RegisterWithTaints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return config
}

func linuxKubeletConfiguration(c Config) *kubeletv1beta1.KubeletConfiguration {
	config := kubeletConfiguration(c)
	if c.kubeletVersion().Minor() >= 35 { // From then on the default refuses images that still use cgroup v1.
		config.FailCgroupV1 = new(false)
	}
	return config
}

func clusterDNS(c Config) []netip.Addr {
	if len(c.Kubelet.ClusterDNS) > 0 {
		return c.Kubelet.ClusterDNS
	}
	return c.Cluster.DNSIPs[:1]
}

func evictionHard(c Config) map[string]string {
	promised := reserved(c.Resources.EvictionHard)
	if len(promised)+len(c.Kubelet.EvictionHard) == 0 {
		return nil
	}
	// Setting one signal switches the others' defaults off, so they are repeated.
	thresholds := map[string]string{"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%", "imagefs.available": "15%"}
	maps.Copy(thresholds, c.Kubelet.EvictionHard)
	thresholds["memory.available"] = cmp.Or(promised["memory"], thresholds["memory.available"])
	thresholds["nodefs.available"] = cmp.Or(promised["ephemeral-storage"], thresholds["nodefs.available"])
	return thresholds
}

func withPIDs(amounts map[string]string, pids int64) map[string]string {
	if pids > 0 {
		amounts["pid"] = strconv.FormatInt(pids, 10)
	}
	return amounts
}

func reserved(r joinery.Resources) map[string]string {
	amounts := map[string]string{}
	for name, amount := range map[corev1.ResourceName]*resource.Quantity{
		corev1.ResourceCPU:              resource.NewMilliQuantity(r.MilliCPU, resource.DecimalSI),
		corev1.ResourceMemory:           resource.NewQuantity(r.MemoryBytes, resource.BinarySI),
		corev1.ResourceEphemeralStorage: resource.NewQuantity(r.EphemeralStorageBytes, resource.BinarySI),
	} {
		if !amount.IsZero() {
			amounts[string(name)] = amount.String()
		}
	}
	return amounts
}

// marshalSparse leaves out the fields that the type cannot omit itself, which an older kubelet may not know.
func marshalSparse(config *kubeletv1beta1.KubeletConfiguration) ([]byte, error) {
	fields := func(c *kubeletv1beta1.KubeletConfiguration) (out map[string]json.RawMessage, err error) {
		data, err := json.Marshal(c)
		if err != nil {
			return nil, err
		}
		return out, json.Unmarshal(data, &out)
	}
	set, setErr := fields(config)
	unset, unsetErr := fields(&kubeletv1beta1.KubeletConfiguration{})
	if err := errors.Join(setErr, unsetErr); err != nil {
		return nil, err
	}
	maps.DeleteFunc(set, func(name string, value json.RawMessage) bool { return string(value) == string(unset[name]) })
	return yaml.Marshal(set)
}

// kubeletLabels returns sorted key=value pairs, without those that would stop the kubelet from starting.
func kubeletLabels(labels map[string]string) (pairs []string, report joinery.Report) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		domain, _, hasDomain := strings.Cut(key, "/")
		isReserved := hasDomain && (strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix("."+domain, ".k8s.io"))
		if isReserved && !kubeletapis.IsKubeletLabel(key) {
			report.AddWarning("bootstrap.label-reserved", "labels", fmt.Sprintf("a kubelet may not set %q, so it is left out", key),
				"set it on the Node after it joins")
			continue
		}
		pairs = append(pairs, key+"="+labels[key])
	}
	return pairs, report
}
