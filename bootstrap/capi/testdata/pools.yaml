clusterName: shop
namespace: retail
cluster:
  version: v1.27.5+vmware.1
  podCIDRs: [100.96.0.0/11]
vsphere:
  server: vcenter.example.com
  datacenter: /dc0
  datastore: /dc0/datastore/ssd
  network: VM Network
sshAuthorizedKeys:
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 ops@example.com
pools:
  - name: web
    template: ubuntu-2004-kube-v1.27.5
    count: 3
    labels: {team: web, node-role.kubernetes.io/web: ""}
  - name: iis
    os: windows
    template: windows-2019-kube-v1.27.5
    cpus: 4
    memoryMiB: 16384
    datastore: /dc0/datastore/big
    network: Windows Network
    autoscale: {min: 0, max: 5}
    taints:
      - {key: app, value: iis, effect: NoExecute}
