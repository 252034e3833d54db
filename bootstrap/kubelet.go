package bootstrap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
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

func kubeletFiles(c Config, labels []string) ([]file, error) {
	config, configErr := marshalSparse(kubeletConfiguration(c))
	kubeconfig, kubeconfigErr := yaml.Marshal(clientcmdv1.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: "join",
		Clusters:  []clientcmdv1.NamedCluster{{Name: "cluster", Cluster: clientcmdv1.Cluster{Server: c.Cluster.APIServerEndpoints[0], CertificateAuthority: caPath}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: "join", AuthInfo: clientcmdv1.AuthInfo{Token: c.Token.Reveal()}}},
		Contexts:  []clientcmdv1.NamedContext{{Name: "join", Context: clientcmdv1.Context{Cluster: "cluster", AuthInfo: "join"}}},
	})
	flags := []string{"--hostname-override=" + c.NodeName}
	if len(labels) > 0 {
		flags = append(flags, "--node-labels="+strings.Join(labels, ","))
	}
	if c.Cluster.CloudControllerManager {
		flags = append(flags, "--cloud-provider=external")
	}
	return []file{
		{Path: caPath, Content: c.Cluster.CABundle},
		{Path: "/etc/kubernetes/bootstrap-kubelet.conf", Content: string(kubeconfig), Permissions: "0600"},
		{Path: "/var/lib/kubelet/config.yaml", Content: string(config)},
		{Path: "/etc/joinery/kubelet.env", Content: "KUBELET_FLAGS=\"" + strings.Join(flags, " ") + "\"\n"},
	}, errors.Join(configErr, kubeconfigErr)
}

func kubeletConfiguration(c Config) *kubeletv1beta1.KubeletConfiguration {
	config := &kubeletv1beta1.KubeletConfiguration{
		TypeMeta:                 metav1.TypeMeta{APIVersion: kubeletv1beta1.SchemeGroupVersion.String(), Kind: "KubeletConfiguration"},
		CgroupDriver:             cgroupDriver(c.Cluster.Runtime),
		ClusterDNS:               []string{c.Cluster.DNSIPs[0].String()},
		ClusterDomain:            c.Cluster.Domain,
		ContainerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
		RotateCertificates:       true,
		RegisterWithTaints:       c.Taints,
		MaxPods:                  c.Resources.MaxPods,
		KubeReserved:             reserved(c.Resources.KubeReserved),
		SystemReserved:           reserved(c.Resources.SystemReserved),
	}
	config.Authentication.X509.ClientCAFile = caPath
	if eviction := reserved(c.Resources.EvictionHard); len(eviction) > 0 {
		// Setting one signal switches the others' defaults off, so they are repeated.
		config.EvictionHard = map[string]string{
			"memory.available":  cmp.Or(eviction["memory"], "100Mi"),
			"nodefs.available":  cmp.Or(eviction["ephemeral-storage"], "10%"),
			"nodefs.inodesFree": "5%",
			"imagefs.available": "15%",
		}
	}
	return config
}

func cgroupDriver(runtime joinery.Runtime) string { return cmp.Or(runtime.CgroupDriver, "systemd") }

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
