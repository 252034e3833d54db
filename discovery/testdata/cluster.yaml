# A small kubeadm cluster with Cilium, cut down to what discovery reads. The CA's key was thrown away.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubeadm-config
  namespace: kube-system
data:
  ClusterConfiguration: |
    kubernetesVersion: v1.34.3
    controlPlaneEndpoint: 10.243.65.4:6443
    networking:
      podSubnet: 172.17.0.0/18
      serviceSubnet: 172.21.0.0/16
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubelet-config
  namespace: kube-system
data:
  kubelet: |
    cgroupDriver: systemd
    clusterDNS: [172.21.0.10]
    clusterDomain: cluster.local
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-root-ca.crt
  namespace: kube-system
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBgTCCASegAwIBAgIUFRH+i5x5TxZpd7R5FYt3AXB/K18wCgYIKoZIzj0EAwIw
    FTETMBEGA1UEAwwKa3ViZXJuZXRlczAgFw0yNjEyMjUxNTA4MTRaGA8yMTI2MTIw
    MTE1MDgxNFowFTETMBEGA1UEAwwKa3ViZXJuZXRlczBZMBMGByqGSM49AgEGCCqG
    SM49AwEHA0IABBLDr1s7BIxSmHBHqDwmmAw5A0r0PcIZFVFUEuSwE8RC8B3+1n8A
    L/F8s292Rr4XXGOJmBr7zsFzhNTVgzu7WD6jUzBRMB0GA1UdDgQWBBTaXImfsAu/
    nmp8DeztmIZHoxVwVzAfBgNVHSMEGDAWgBTaXImfsAu/nmp8DeztmIZHoxVwVzAP
    BgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0gAMEUCICOJVfBRwW1J1ktRlRKq
    TJYJQqusjqjwe6DJn8GDvGFDAiEAnWB2hG0NGsP/kG0FbCKRFGBl77VC+458F4P9
    5Ep+Xqc=
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
status:
  nodeInfo:
    containerRuntimeVersion: containerd://2.1.4
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cilium
  namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cilium-config
  namespace: kube-system
data:
  tunnel-protocol: vxlan
  enable-wireguard: "true"
