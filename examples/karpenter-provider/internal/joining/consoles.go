package joining

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/cloud"
	"github.com/joinery/joinery/examples/karpenter-provider/internal/outcome"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/join"
)

const (
	// listenAfter is shorter than a boot, since IBM keeps no past output.
	listenAfter  = 30 * time.Second
	mostSessions = 10
	// sessionLength has room for two attempts of a join, and then gives the next machine its turn.
	sessionLength   = 40 * time.Second
	shortestSession = 10 * time.Second
	// A subnet from which a node has just joined can reach the API server. Its other machines are
	// most likely only slow, so their consoles are sampled, since each session costs a call.
	joinedWithin   = time.Minute
	sampleInterval = 20 * time.Second
	// askAgainAfter is how long no console is asked for once IBM has denied the right.
	askAgainAfter = 10 * time.Minute
)

// Consoles reads the serial consoles of machines that have no node yet, for those that cannot reach the API server.
// Passes may overlap, and each lasts as long as the sessions that it starts.
type Consoles struct {
	Client  client.Reader
	Account *cloud.Account
	Owner   ibmcloud.Owner
	Reports *Reports
	// IsPending reports whether the instance is known not to have started, in which case it has no console.
	IsPending func(*karpv1.NodeClaim) bool
	Clock     clock.PassiveClock

	mu sync.Mutex
	// sessions ends each open session, and turns has when each claim last had one.
	sessions  map[types.UID]context.CancelFunc
	turns     map[types.UID]time.Time
	deniedAt  time.Time
	sampledAt time.Time
}

// Pass listens to the machines that have waited longest for their turn.
func (c *Consoles) Pass(ctx context.Context) error {
	claims, err := cloud.Claims(ctx, c.Client)
	if err != nil {
		return err
	}
	silent, working, err := c.silentMachines(ctx, claims)
	if err != nil {
		return err
	}
	var sessions sync.WaitGroup
	c.schedule(ctx, silent, working, &sessions)
	sessions.Wait()
	return nil
}

// silentMachines returns the claims whose machines have started and have no Node, and the places from which a node has just joined.
func (c *Consoles) silentMachines(ctx context.Context, claims []*karpv1.NodeClaim) (silent []*karpv1.NodeClaim, working map[string]bool, _ error) {
	for _, claim := range claims {
		isBooting := claim.Status.NodeName == "" && claim.DeletionTimestamp == nil && cloud.InstanceID(claim) != ""
		if isBooting && c.Clock.Since(outcome.LaunchedAt(claim)) >= listenAfter && !c.IsPending(claim) {
			silent = append(silent, claim)
		}
	}
	if len(silent) == 0 {
		return nil, nil, nil
	}

	// In a burst, a claim can learn of its Node a minute late.
	var nodes corev1.NodeList
	if err := c.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, nil, err
	}
	joinedAt := map[string]time.Time{}
	for i := range nodes.Items {
		joinedAt[nodes.Items[i].Spec.ProviderID] = nodes.Items[i].CreationTimestamp.Time
	}
	working = map[string]bool{}
	for _, claim := range claims {
		if cloud.InstanceID(claim) != "" && c.Clock.Since(joinedAt[claim.Status.ProviderID]) < joinedWithin {
			working[placeOf(claim)] = true
		}
	}
	silent = slices.DeleteFunc(silent, func(claim *karpv1.NodeClaim) bool {
		_, hasNode := joinedAt[claim.Status.ProviderID]
		return hasNode
	})
	return silent, working, nil
}

// placeOf is the same for machines that take the same way to the API server.
func placeOf(claim *karpv1.NodeClaim) string {
	return claim.Spec.NodeClassRef.Name + "/" + claim.Annotations[v1alpha1.AnnotationSubnet]
}

func (c *Consoles) schedule(ctx context.Context, claims []*karpv1.NodeClaim, working map[string]bool, sessions *sync.WaitGroup) {
	mayAsk := !c.deniedWithin(askAgainAfter)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions == nil {
		c.sessions = map[types.UID]context.CancelFunc{}
	}
	turns := map[types.UID]time.Time{}
	for _, claim := range claims {
		turns[claim.UID] = c.turns[claim.UID]
	}
	c.turns = turns
	for uid, end := range c.sessions {
		if _, isWanted := turns[uid]; !isWanted {
			end()
		}
	}

	slices.SortStableFunc(claims, func(a, b *karpv1.NodeClaim) int { return turns[a.UID].Compare(turns[b.UID]) })
	for _, claim := range claims {
		if !mayAsk || len(c.sessions) >= mostSessions || c.sessions[claim.UID] != nil {
			continue
		}
		if working[placeOf(claim)] {
			if c.Clock.Since(c.sampledAt) < sampleInterval {
				continue
			}
			c.sampledAt = c.Clock.Now()
		}
		session, end := context.WithTimeout(ctx, sessionLength)
		c.sessions[claim.UID] = end
		turns[claim.UID] = time.Now()
		sessions.Go(func() {
			defer end()
			c.listen(session, claim)
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.sessions, claim.UID)
		})
	}
}

func (c *Consoles) listen(ctx context.Context, claim *karpv1.NodeClaim) {
	// A console that cannot be had, as of an instance that is still starting, must not be asked for at every pass.
	rested := time.After(shortestSession)
	err := c.read(ctx, claim)
	if errors.Is(err, ibmcloud.ErrForbidden) {
		c.mu.Lock()
		c.deniedAt = c.Clock.Now()
		c.mu.Unlock()
	}
	if ctx.Err() == nil {
		log.FromContext(ctx).V(1).Info("the console cannot be read", "NodeClaim", claim.Name, "cause", err.Error())
	}
	select {
	case <-ctx.Done():
	case <-rested:
	}
}

// read returns only with an error, which at the end of a session is the context's.
func (c *Consoles) read(ctx context.Context, claim *karpv1.NodeClaim) error {
	ibm, err := c.Account.Client(ctx, cloud.RegionOf(claim))
	if err != nil {
		return err
	}
	console, err := ibm.SerialConsole(ctx, cloud.InstanceID(claim))
	if err != nil {
		return err
	}
	defer console.Close()
	for {
		failure, err := join.ReadConsole(console)
		if err != nil {
			return err
		}
		c.Reports.Add(cloud.InstanceName(c.Owner, claim), failure)
	}
}

// deniedWithin reports whether the provider has been refused a console that recently, for want of the role.
func (c *Consoles) deniedWithin(period time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Clock.Since(c.deniedAt) < period
}
