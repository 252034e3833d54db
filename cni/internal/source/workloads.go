package source

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/cni/internal/model"
	"github.com/joinery/joinery/internal/manifest"
)

type container struct {
	Ports []struct {
		Name          string `json:"name"`
		Protocol      string `json:"protocol"`
		ContainerPort int    `json:"containerPort"`
	} `json:"ports"`
}

// runnable is the fields that matter of a Pod, a controller, or a template inside one.
type runnable struct {
	Metadata struct {
		Labels          map[string]string `json:"labels"`
		OwnerReferences []struct {
			Kind       string `json:"kind"`
			Name       string `json:"name"`
			Controller bool   `json:"controller"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		Template           *runnable   `json:"template"`
		JobTemplate        *runnable   `json:"jobTemplate"`
		ServiceAccountName string      `json:"serviceAccountName"`
		ServiceAccount     string      `json:"serviceAccount"`
		HostNetwork        bool        `json:"hostNetwork"`
		Containers         []container `json:"containers"`
		InitContainers     []container `json:"initContainers"`
	} `json:"spec"`
	Status struct {
		Phase  string `json:"phase"`
		PodIP  string `json:"podIP"`
		PodIPs []struct {
			IP string `json:"ip"`
		} `json:"podIPs"`
	} `json:"status"`
}

type reference struct{ namespace, name, kind string }

type inventoryReader struct {
	*Reader
	model.Inventory
	labels     map[reference]map[string]string
	owners     map[reference]reference
	identities map[string]*model.Identity
}

// InventoryKinds returns the kinds that Inventory reads.
func InventoryKinds() []string {
	return []string{"Namespace", "ServiceAccount", "Node", "Service", "Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob", "ReplicationController"}
}

// Inventory returns the workloads, sorted. A controller stands for its template unless its pods are there too.
func (r *Reader) Inventory() *model.Inventory {
	in := inventoryReader{Reader: r, labels: map[reference]map[string]string{}, owners: map[reference]reference{}, identities: map[string]*model.Identity{}}
	in.Services = map[netip.Addr]string{}
	objects := map[reference]*runnable{}
	for _, doc := range r.Docs {
		self := reference{cmp.Or(doc.Namespace, "default"), doc.Name, doc.Kind}
		if !slices.Contains([]string{"", "apps", "batch", "extensions"}, Group(doc)) || !slices.Contains(InventoryKinds(), doc.Kind) {
			continue
		}
		switch doc.Kind {
		case "Namespace":
			in.labels[reference{name: doc.Name}] = r.Labels(doc)
		case "ServiceAccount":
			in.labels[self] = r.Labels(doc)
		case "Node", "Service":
			in.addAddresses(doc, self)
		default:
			objects[self] = new(runnable)
			r.Report = append(r.Report, joinery.FindingsOf(doc.Decode(objects[self]))...)
			for _, owner := range objects[self].Metadata.OwnerReferences {
				if owner.Controller && owner.Kind != "Node" {
					in.owners[self] = reference{self.namespace, owner.Name, owner.Kind}
				}
			}
		}
	}
	in.addWorkloads(objects)
	return &in.Inventory
}

func (in *inventoryReader) addWorkloads(objects map[reference]*runnable) {
	byName := func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind))
	}
	pods, templates := map[reference][]model.Pod{}, map[reference]*runnable{}
	for _, self := range slices.SortedFunc(maps.Keys(objects), byName) {
		object, root := objects[self], in.root(self)
		if self.kind == "Pod" {
			// A ReplicaSet is named for its Deployment and a hash, so the pod answers to that even if neither is in the files.
			owner := in.owners[self].name
			owners := []string{owner, strings.TrimSuffix(owner, "-"+object.Metadata.Labels["pod-template-hash"])}
			pods[root] = append(pods[root], model.Pod{Identity: in.identity(self.namespace, object), Name: self.name, Addrs: object.addrs(), Owners: owners})
		} else if template := cmp.Or(object.Spec.JobTemplate, object).Spec.Template; template != nil && (self == root || objects[root] == nil) {
			templates[root] = template
		}
	}
	for root, template := range templates {
		if len(pods[root]) == 0 {
			pods[root] = []model.Pod{{Identity: in.identity(root.namespace, template), Name: root.name}}
		}
	}
	for _, root := range slices.SortedFunc(maps.Keys(pods), byName) {
		in.Workloads = append(in.Workloads, &model.Workload{Namespace: root.namespace, Name: root.name, Kind: root.kind, Pods: pods[root]})
	}
}

// root follows owners as far as the files name them. The bound guards against a cycle.
func (in *inventoryReader) root(self reference) reference {
	for range 8 {
		owner, owned := in.owners[self]
		if !owned {
			break
		}
		self = owner
	}
	return self
}

func (pod *runnable) addrs() []netip.Addr {
	if pod.Status.Phase == "Succeeded" || pod.Status.Phase == "Failed" {
		return nil // The address may be another pod's by now.
	}
	texts := []string{pod.Status.PodIP}
	for _, entry := range pod.Status.PodIPs {
		texts = append(texts, entry.IP)
	}
	return slices.Compact(parseAddrs(texts))
}

func parseAddrs(texts []string) []netip.Addr {
	var addrs []netip.Addr
	for _, text := range texts {
		if addr, err := netip.ParseAddr(text); err == nil {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

func (in *inventoryReader) identity(namespace string, pod *runnable) *model.Identity {
	id := &model.Identity{
		Place: model.PodNetwork, Namespace: namespace, Labels: pod.Metadata.Labels,
		Account: cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.ServiceAccount, "default"),
	}
	if pod.Spec.HostNetwork {
		id.Place = model.HostNetwork
	}
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, port := range c.Ports {
			protocol, known := model.ParseProtocol(strings.ToUpper(cmp.Or(port.Protocol, "TCP")))
			if known && port.Name != "" {
				id.Ports = append(id.Ports, model.NamedPort{Name: port.Name, Protocol: protocol, Number: port.ContainerPort})
			}
		}
	}
	key := fmt.Sprintf("%d %q %q %q %v", id.Place, id.Namespace, id.Account, id.Labels, id.Ports)
	if in.identities[key] == nil {
		id.NamespaceLabels = in.labels[reference{name: namespace}]
		id.AccountLabels = in.labels[reference{namespace, id.Account, "ServiceAccount"}]
		in.identities[key] = id
	}
	return in.identities[key]
}

func (in *inventoryReader) addAddresses(doc manifest.Document, self reference) {
	var object struct {
		Spec struct {
			ClusterIP  string   `json:"clusterIP"`
			ClusterIPs []string `json:"clusterIPs"`
		} `json:"spec"`
		Status struct {
			Addresses []struct {
				Address string `json:"address"`
			} `json:"addresses"`
		} `json:"status"`
	}
	in.Report = append(in.Report, joinery.FindingsOf(doc.Decode(&object))...)
	for _, addr := range parseAddrs(append(object.Spec.ClusterIPs, object.Spec.ClusterIP)) {
		in.Services[addr] = self.namespace + "/" + self.name
	}
	for _, entry := range object.Status.Addresses {
		in.NodeAddrs = append(in.NodeAddrs, parseAddrs([]string{entry.Address})...)
	}
}
