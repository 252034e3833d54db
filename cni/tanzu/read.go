package tanzu

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/manifest"
	"github.com/joinery/joinery/internal/tkg"
)

// Overrides are variables that win over those in the files. An empty value overrides nothing.
type Overrides struct {
	// Getenv is usually os.Getenv. Nil means no environment.
	Getenv func(name string) string
	// Set wins over Getenv.
	Set map[string]string
}

// RenderFiles is Read and then Render, with the findings of both. It also takes finished
// objects in place of a flat configuration: those are checked, put in order and given the
// right spelling of the TKr, and are otherwise returned as they are.
func RenderFiles(files []joinery.File, overrides Overrides) ([]unstructured.Unstructured, joinery.Report) {
	docs, report := tkg.Parse(files)
	if report = append(report, tkg.Unindented(docs)...); report.HasErrors() {
		for _, doc := range docs {
			report = append(report, tkg.Placeholders(doc)...)
		}
		return nil, report
	}
	if len(docs) > 0 && docs[0].Kind != "" {
		if len(overrides.Set) > 0 {
			report.AddError("input.usage", "override", "variables apply to a flat configuration, and these files hold objects", "edit the objects")
		}
		return reviewObjects(docs, report)
	}
	config, findings := readFlat(docs, overrides)
	objects, checked := Render(config)
	if report = tkg.Merge(append(report, findings...), checked); report.HasErrors() {
		return nil, report
	}
	return objects, report
}

// Read reads a flat cluster configuration. It reports what cannot be read; Render checks the rest.
func Read(files []joinery.File, overrides Overrides) (Config, joinery.Report) {
	docs, report := tkg.Parse(files)
	if report.HasErrors() {
		return Config{}, report
	}
	config, findings := readFlat(docs, overrides)
	return config, append(report, findings...)
}

func readFlat(docs []manifest.Document, overrides Overrides) (Config, joinery.Report) {
	var flat []manifest.Document
	var report joinery.Report
	for _, doc := range docs {
		if doc.Kind != "" {
			report.AddError("input.wrong-type", doc.Position(), "this "+doc.Kind+" is an object, not part of a flat configuration", "give objects in a run of their own")
			continue
		}
		flat = append(flat, doc)
	}
	v := tkg.NewValues(flat, overrides.Getenv, overrides.Set)
	c := Config{
		Name: v.Text("CLUSTER_NAME"), Namespace: v.Text("NAMESPACE"), Target: readTarget(v),
		Release: v.Text("KUBERNETES_RELEASE"), Class: v.Text("CLUSTER_CLASS"),
		CNI: CNI(v.Text("CNI")), Antrea: readAntrea(v), Calico: readCalico(v), RoutablePods: readNSX(v),
		IPFamily: strings.ReplaceAll(v.Text("TKG_IP_FAMILY"), " ", ""),
		PodCIDRs: v.Prefixes("CLUSTER_CIDR"), ServiceCIDRs: v.Prefixes("SERVICE_CIDR"), ServiceDomain: v.Text("SERVICE_DOMAIN"),
		Proxy: v.Proxy(), SystemWideProxy: v.Bool("TKG_NODE_SYSTEM_WIDE_PROXY"),
		sources: v.Sources,
	}
	if c.Proxy.Enabled() {
		refuseWildcard(&v.Findings, v.List("TKG_NO_PROXY"))
	}
	secretgen := v.OptionalBool("SECRETGEN_CONTROLLER_ENABLE")
	c.NoSecretgen = secretgen != nil && !*secretgen
	if provider := v.Provider(); c.Target == TargetStandalone && (provider == "" || provider == "vsphere") {
		c.VSphere = readVSphere(v)
	}
	c.readMachines(v)
	v.ReportUnused()
	return c, append(report, v.Report...)
}

func readTarget(v *tkg.Values) Target {
	inferred := TargetStandalone
	if v.Provider() == "tkg-service-vsphere" || v.Text(v.FirstSet("CONTROL_PLANE_VM_CLASS", "WORKER_VM_CLASS")) != "" {
		inferred = TargetSupervisor
	}
	return cmp.Or(Target(v.Text("TANZU_TARGET")), inferred)
}

func readVSphere(v *tkg.Values) *VSphere {
	s := VSphere{
		Server: v.Text("VSPHERE_SERVER"), Username: v.Text("VSPHERE_USERNAME"), Password: Secret(v.Secret("VSPHERE_PASSWORD")),
		Thumbprint: v.Text("VSPHERE_TLS_THUMBPRINT"), Insecure: v.Bool("VSPHERE_INSECURE"),
		Datacenter: v.Text("VSPHERE_DATACENTER"), Datastore: v.Text("VSPHERE_DATASTORE"), Folder: v.Text("VSPHERE_FOLDER"),
		ResourcePool: v.Text("VSPHERE_RESOURCE_POOL"), Network: cmp.Or(v.Text("VSPHERE_NETWORK"), "VM Network"),
		Template: v.Text("VSPHERE_TEMPLATE"), WindowsTemplate: v.Text("VSPHERE_WINDOWS_TEMPLATE"),
		StoragePolicy: v.Text("VSPHERE_STORAGE_POLICY_ID"), CloneMode: v.Text("VSPHERE_CLONE_MODE"),
		SSHAuthorizedKey: v.Text("VSPHERE_SSH_AUTHORIZED_KEY"),
		Endpoint:         v.Text("VSPHERE_CONTROL_PLANE_ENDPOINT"), Port: v.Int("CLUSTER_API_SERVER_PORT", 0),
		AviProvidesEndpoint: v.Bool("AVI_CONTROL_PLANE_HA_PROVIDER"),
	}
	if s.Server == "" && s.Datacenter == "" {
		return nil
	}
	return &s
}

func (c *Config) readMachines(v *tkg.Values) {
	count := int32(1)
	if v.IsProd() {
		count = 3
	}
	defaultStorage := v.Text("DEFAULT_STORAGE_CLASS")
	c.ControlPlane = Machines{
		Count: v.Int("CONTROL_PLANE_MACHINE_COUNT", count),
		CPUs:  v.Int("VSPHERE_CONTROL_PLANE_NUM_CPUS", v.Int("VSPHERE_NUM_CPUS", 0)), MemoryMiB: v.Int("VSPHERE_CONTROL_PLANE_MEM_MIB", v.Int("VSPHERE_MEM_MIB", 0)),
		DiskGiB:      v.Int("VSPHERE_CONTROL_PLANE_DISK_GIB", v.Int("VSPHERE_DISK_GIB", 0)),
		VMClass:      v.Text(v.FirstSet("CONTROL_PLANE_VM_CLASS", "WORKER_VM_CLASS")),
		StorageClass: cmp.Or(v.Text("CONTROL_PLANE_STORAGE_CLASS"), defaultStorage, v.Text("WORKER_STORAGE_CLASS")),
	}
	if c.ControlPlane.Count == 0 {
		v.Error("tanzu.invalid", "CONTROL_PLANE_MACHINE_COUNT", "is 0, and a cluster needs a control plane", "set it to 1 or 3")
	}
	isStandalone, poolName := c.Target == TargetStandalone, cmp.Or(v.Text("NODE_POOL_0_NAME"), "workers")
	hasWorkers := false
	for i, pool := range v.Pools(isStandalone) {
		w := Workers{
			Name: pool.Name, Windows: pool.Windows, Datastore: pool.Datastore, Network: pool.Network, FailureDomain: pool.Zone,
			Machines: Machines{pool.Count, pool.CPUs, pool.MemoryMiB, pool.DiskGiB, v.Text("WORKER_VM_CLASS"), cmp.Or(v.Text("WORKER_STORAGE_CLASS"), defaultStorage)},
		}
		if pool.Autoscaled {
			w.MinCount, w.MaxCount = pool.Min, pool.Max
		}
		for field, variable := range pool.Variables {
			v.Sources[workerKey(i, field)] = v.Sources[variable]
		}
		if !isStandalone && i == 0 {
			w.Name, v.Sources[workerKey(i, "name")] = poolName, v.Sources["NODE_POOL_0_NAME"]
		}
		hasWorkers = hasWorkers || w.Count > 0 || w.MaxCount > 0 || w.Windows
		c.Workers = append(c.Workers, w)
	}
	release, _ := tkg.ParseRelease(c.Release)
	if !hasWorkers || release.IsTiny() && !c.hasWindows() && v.Text(v.FirstSet("WORKER_MACHINE_COUNT_0", "WORKER_MACHINE_COUNT")) == "" {
		c.Workers = nil
	}
}
