package ibmcloud

import (
	"context"
	"net/http"
	"strings"

	"github.com/IBM/go-sdk-core/v5/core"
)

// WorkerPool is a worker pool of an IBM Cloud Kubernetes Service (IKS) cluster. Cluster is an ID.
type WorkerPool struct {
	Cluster, ID, Name string
	// Profile is the pool's flavor, spelled as a VPC profile: "bx2-4x16".
	Profile string
	// Flavor is IKS's own spelling, which its nodes' labels have: "bx2.4x16".
	Flavor string
	Zones  []string
	// Size is the number of workers wanted in each zone.
	Size int
	// Autoscaled reports whether IBM's own autoscaler resizes the pool.
	Autoscaled bool
}

// Worker is a machine of a worker pool. Its ID ends the Node's provider ID, and is not an instance's.
type Worker struct {
	ID string
	// State is IKS's word, such as "provisioning", "deployed" or "deleting".
	State string
	// Message explains the state.
	Message string
}

// Failed reports whether IKS has given up on making the worker work, as it does over quota.
func (w Worker) Failed() bool {
	return strings.HasSuffix(w.State, "_failed") && !w.Leaving()
}

// Leaving reports whether the worker is being removed.
func (w Worker) Leaving() bool {
	return strings.HasPrefix(w.State, "delet") || w.State == "undeploying"
}

// ClusterID returns the ID of the IKS cluster with the given name or ID.
func (c *Client) ClusterID(ctx context.Context, cluster string) (string, error) {
	const operation = "getCluster"
	request, err := c.iksRequest(ctx, core.NewRequestBuilder(http.MethodGet).AddQuery("cluster", cluster), "/v2/"+operation)
	if err != nil {
		return "", err
	}
	var found *struct {
		ID string `json:"id"`
	}
	if response, err := c.iks.Request(request, &found); err != nil {
		return "", c.failure(ctx, operation, response, err)
	}
	if found == nil || found.ID == "" {
		return "", malformed(operation, "the reply has no ID")
	}
	return found.ID, nil
}

// WorkerPools returns the pools of the IKS cluster with the given ID.
func (c *Client) WorkerPools(ctx context.Context, cluster string) ([]WorkerPool, error) {
	type zone struct {
		ID string `json:"id"`
	}
	type pool struct {
		ID         string `json:"id"`
		Name       string `json:"poolName"`
		Flavor     string `json:"flavor"`
		Size       int    `json:"workerCount"`
		Autoscaled bool   `json:"autoscaleEnabled"`
		Zones      []zone `json:"zones"`
	}
	pools, err := listIKS[pool](ctx, c, "getWorkerPools", map[string]string{"cluster": cluster})
	return convertAll(pools, func(p *pool) WorkerPool {
		shape := strings.Split(p.Flavor, ".") // A third part, such as 300gb, is secondary storage.
		return WorkerPool{
			Cluster: cluster, ID: p.ID, Name: p.Name, Flavor: p.Flavor, Profile: strings.Join(shape[:min(2, len(shape))], "-"),
			Zones: convertAll(p.Zones, func(z *zone) string { return z.ID }), Size: p.Size, Autoscaled: p.Autoscaled,
		}
	}), err
}

// Workers returns a pool's workers, with those that are being removed.
func (c *Client) Workers(ctx context.Context, cluster, pool string) ([]Worker, error) {
	type worker struct {
		ID        string `json:"id"`
		Lifecycle struct {
			State   string `json:"actualState"`
			Message string `json:"message"`
		} `json:"lifecycle"`
	}
	workers, err := listIKS[worker](ctx, c, "getWorkers", map[string]string{"cluster": cluster, "pool": pool, "showDeleted": "false"})
	return convertAll(workers, func(w *worker) Worker {
		return Worker{ID: w.ID, State: w.Lifecycle.State, Message: w.Lifecycle.Message}
	}), err
}

type iksWrite struct {
	Cluster string `json:"cluster"`
	Pool    string `json:"workerpool,omitempty"`
	Size    *int   `json:"size,omitempty"`
	Worker  string `json:"workerID,omitempty"`
}

// ResizeWorkerPool sets the number of workers in each of the pool's zones. IKS says neither which it adds nor which it removes.
func (c *Client) ResizeWorkerPool(ctx context.Context, cluster, pool string, size int) error {
	return c.writeIKS(ctx, "resizeWorkerPool", iksWrite{Cluster: cluster, Pool: pool, Size: &size})
}

// RemoveWorker starts removing exactly this worker. The pool's size may stay as it was.
func (c *Client) RemoveWorker(ctx context.Context, cluster, worker string) error {
	return c.writeIKS(ctx, "removeWorker", iksWrite{Cluster: cluster, Worker: worker})
}

func listIKS[T any](ctx context.Context, c *Client, operation string, query map[string]string) ([]T, error) {
	builder := core.NewRequestBuilder(http.MethodGet)
	for name, v := range query {
		builder.AddQuery(name, v)
	}
	request, err := c.iksRequest(ctx, builder, "/v2/vpc/"+operation)
	if err != nil {
		return nil, err
	}
	var items []T
	if response, err := c.iks.Request(request, &items); err != nil {
		return nil, c.failure(ctx, operation, response, err)
	}
	if items == nil {
		return nil, malformed(operation, "the reply has no list")
	}
	return items, nil
}

func (c *Client) writeIKS(ctx context.Context, operation string, body iksWrite) error {
	builder, err := core.NewRequestBuilder(http.MethodPost).AddHeader("Content-Type", "application/json").SetBodyContentJSON(body)
	if err != nil {
		return err
	}
	request, err := c.iksRequest(ctx, builder, "/v2/"+operation)
	if err != nil {
		return err
	}
	response, err := c.iks.Request(request, nil)
	return c.failure(ctx, operation, response, err)
}

func (c *Client) iksRequest(ctx context.Context, builder *core.RequestBuilder, path string) (*http.Request, error) {
	if _, err := builder.WithContext(ctx).AddHeader("X-Region", c.options.Region).ResolveRequestURL(c.iks.Options.URL, path, nil); err != nil {
		return nil, err
	}
	return builder.Build()
}
