package ibmcloud

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"sync"

	"github.com/IBM/platform-services-go-sdk/globalcatalogv1"
	"golang.org/x/sync/errgroup"

	"github.com/joinery/joinery"
)

// Prices returns the on-demand hourly prices of the named profiles in the client's region, from
// Global Catalog. A profile that the catalogue does not price is absent. It takes up to three calls a profile.
func (c *Client) Prices(ctx context.Context, profiles []string) (map[string]joinery.Price, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)

	var mu sync.Mutex
	prices := map[string]joinery.Price{}
	plans := map[string]func() (map[string]string, error){} // Generation 2 shares one long plan.
	deployments := func(plan string) (map[string]string, error) {
		mu.Lock()
		if plans[plan] == nil {
			plans[plan] = sync.OnceValues(func() (map[string]string, error) { return c.planDeployments(ctx, plan) })
		}
		list := plans[plan]
		mu.Unlock()
		return list()
	}
	for _, profile := range profiles {
		group.Go(func() error {
			price, err := c.price(ctx, profile, deployments)
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
			if price.Known() {
				mu.Lock()
				defer mu.Unlock()
				prices[profile] = price
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return prices, nil
}

func (c *Client) price(ctx context.Context, profile string, deployments func(plan string) (map[string]string, error)) (joinery.Price, error) {
	entry, response, err := c.catalog.GetCatalogEntryWithContext(ctx, &globalcatalogv1.GetCatalogEntryOptions{ID: &profile, Include: new("*")})
	if err != nil {
		return joinery.Price{}, c.failure(ctx, "get_catalog_entry", response, err)
	}
	plan := multiTenantPlan(value(entry).Metadata)
	if plan == "" {
		return joinery.Price{}, nil
	}
	byName, err := deployments(plan)
	deployment := byName[profile+"-"+c.options.Region]
	if err != nil || deployment == "" {
		return joinery.Price{}, err
	}
	quote, response, err := c.catalog.GetPricingWithContext(ctx, &globalcatalogv1.GetPricingOptions{ID: &deployment})
	return hourlyPrice(value(quote).Metrics), c.failure(ctx, "get_pricing", response, err)
}

func multiTenantPlan(metadata *globalcatalogv1.CatalogEntryMetadata) string {
	var profile struct {
		Measures []struct {
			Component   string
			Deployments []struct{ Type, Plan string }
		}
	}
	data, err := json.Marshal(value(metadata).Other["profile"])
	if err != nil || json.Unmarshal(data, &profile) != nil {
		return ""
	}
	for _, measure := range profile.Measures {
		for _, deployment := range measure.Deployments {
			if measure.Component == "instance" && deployment.Type == "multi-tenant" {
				return deployment.Plan
			}
		}
	}
	return ""
}

// planDeployments returns IDs by "<profile>-<region>".
func (c *Client) planDeployments(ctx context.Context, plan string) (map[string]string, error) {
	byName := map[string]string{}
	for offset := int64(0); ; {
		page, response, err := c.catalog.GetChildObjectsWithContext(ctx,
			&globalcatalogv1.GetChildObjectsOptions{ID: &plan, Kind: new("*"), Offset: &offset, Limit: new(pageLimit)})
		if err != nil {
			return nil, c.failure(ctx, "get_child_objects", response, err)
		}
		children := value(page).Resources
		for _, child := range children {
			byName[strings.TrimSuffix(value(child.Name), "-rc")] = value(child.ID)
		}
		if offset += int64(len(children)); offset >= value(value(page).Count) {
			return byName, nil
		}
		if len(children) == 0 {
			return nil, malformed("get_child_objects", "a page before the end is empty")
		}
	}
}

// hourlyPrice picks the machine's metrics out from licences and reservations.
func hourlyPrice(metrics []globalcatalogv1.Metrics) joinery.Price {
	usd := map[string]joinery.Price{}
	for _, metric := range metrics {
		for _, amount := range metric.Amounts {
			if value(amount.Country) == "USA" && value(amount.Currency) == "USD" && len(amount.Prices) > 0 && amount.Prices[0].Price != nil {
				usd[value(metric.ChargeUnitName)] = joinery.PriceFromNanos(int64(math.Round(*amount.Prices[0].Price * 1e9)))
			}
		}
	}
	if whole, ok := usd["INSTANCE_HOURS_MULTI_TENANT"]; ok {
		return whole
	}
	// Generation 2's amounts are already totals for the profile.
	total := usd["VCPU_HOURS"].Add(usd["MEMORY_HOURS"])
	for _, unit := range []string{"IS_STORAGE_GIGABYTE_HOURS", "V100_HOURS"} {
		if extra, ok := usd[unit]; ok {
			total = total.Add(extra)
		}
	}
	return total
}
