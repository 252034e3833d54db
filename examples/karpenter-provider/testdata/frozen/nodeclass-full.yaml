apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata:
  name: full
  annotations: {karpenter.ibm.sh/waive: network.flow-blocked}
  finalizers: [karpenter.ibm.sh/termination]
spec:
  region: eu-de
  vpc: prod
  imageSelector: {os: ubuntu, majorVersion: "24", minorVersion: "04", architecture: amd64, variant: minimal}
  securityGroups: [k8s-workers, default]
  placementStrategy:
    zoneBalance: CostOptimized
    subnetSelection: {minimumAvailableIPs: 10, requiredTags: {role: workers}}
  placementTarget: spread
  instanceRequirements:
    architecture: amd64
    minimumCPU: 2
    maximumCPU: 64
    minimumMemory: 8
    maximumMemory: 512
    minimumGPUs: 1
    families: [gx3]
    maximumHourlyPrice: "9.50"
  sshKeys: [ops]
  resourceGroup: platform
  tags: {team: web}
  blockDeviceMappings:
    - rootVolume: true
      volumeSpec: {capacity: 200, profile: general-purpose}
    - deviceName: data
      volumeSpec:
        capacity: 500
        profile: sdp
        iops: 3000
        bandwidth: 1000
        encryptionKeyID: "crn:v1:bluemix:public:kms:eu-de:a/0123:4567:key:89ab"
        deleteOnTermination: false
        tags: ["backup:daily"]
  allowIPSpoofing: true
  bootstrapMode: cloud-init
  apiServerEndpoint: https://10.243.65.4:6443
  userData: |
    #!/bin/sh
    test -d /data && echo before >/data/log
  userDataAppend: |
    #!/bin/sh
    echo after
  kubelet:
    version: v1.34.3
    clusterDNS: [172.21.0.10]
    clusterDomain: corp.internal
    maxPods: 60
    podsPerCore: 10
    kubeReserved: {cpu: 200m, memory: 1Gi}
    systemReserved: {memory: 256Mi}
    evictionHard: {memory.available: 5%}
    evictionSoft: {memory.available: 10%}
    evictionSoftGracePeriod: {memory.available: 1m30s}
    evictionMaxPodGracePeriod: 60
    imageGCHighThresholdPercent: 80
    imageGCLowThresholdPercent: 0
    cpuCFSQuota: false
    serverTLSBootstrap: true
  proxy:
    httpProxy: http://proxy.corp.internal:3128
    httpsProxy: http://proxy.corp.internal:3129
    noProxy: [.corp.internal]
    credentialsSecret: proxy-credentials
  mirrors:
    kubernetes: https://mirror.corp.internal/kubernetes
    packages: https://mirror.corp.internal/ubuntu
    registries: {docker.io: ["https://mirror.corp.internal"]}
  extraCAs: |
    -----BEGIN CERTIFICATE-----
    MIIBQDCB86ADAgECAhRDo42lbaizib//OhSm0DtbKk672jAFBgMrZXAwFTETMBEG
    A1UEAwwKa3ViZXJuZXRlczAgFw0yNjEyMjUxNTA5MjRaGA8yMTI2MTIwMTE1MDky
    NFowFTETMBEGA1UEAwwKa3ViZXJuZXRlczAqMAUGAytlcAMhAJNq8D+6RlPpgGQO
    LWEGT+TdLXvO7kYqx4R86/0GArzTo1MwUTAdBgNVHQ4EFgQUoHUES48IgfrFG2VM
    0HaOVLp0mFcwHwYDVR0jBBgwFoAUoHUES48IgfrFG2VM0HaOVLp0mFcwDwYDVR0T
    AQH/BAUwAwEB/zAFBgMrZXADQQB2zyyR5EqQ5Xl6DqWD6C6bBqSbP2dIXBtPmOiw
    VEzh/EVy554fMwCbUBSWIb9waRmgodVXAbL+nqZv/l+WUmwD
    -----END CERTIFICATE-----
  cniGate: {daemonSet: kube-system/calico-node, timeout: 10m}
  driftOn: [ClusterMinorVersion, ClusterCA]
  loadBalancerIntegration:
    enabled: true
    autoDeregister: false
    registrationTimeout: 120
    targetGroups: [{loadBalancerID: r010-lb, poolName: web, port: 30080, weight: 0}]
status:
  vpc: {id: r010-vpc, name: prod}
  subnets: [{id: 02b7-subnet, name: workers-1, zone: eu-de-1}]
  securityGroups: [{id: r010-sg-a, name: k8s-workers}, {id: r010-sg-b, name: default}]
  image: {id: r010-image, name: ibm-ubuntu-24-04-2-minimal-amd64-1}
  apiServerEndpoint: https://10.243.65.4:6443
  conditions:
    - {type: Ready, status: "True", reason: Ready, message: "", observedGeneration: 1, lastTransitionTime: "2026-12-01T00:00:00Z"}
