package ibmcloud

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/vpc-go-sdk/common"
	"github.com/IBM/vpc-go-sdk/vpcv1"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/instancetype"
)

type profilePage struct {
	Profiles []json.RawMessage `json:"profiles"`
	Next     *vpcv1.PageLink   `json:"next,omitempty"`
}

// Profiles returns the region's instance profiles, without prices. One that cannot be understood is skipped with a warning.
func (c *Client) Profiles(ctx context.Context) ([]instancetype.Type, joinery.Report, error) {
	const operation = "list_instance_profiles"
	profiles, err := listAll(ctx, c, operation,
		func(start *string) (*profilePage, *core.DetailedResponse, error) { return c.profilePage(ctx, start) },
		func(p *profilePage) ([]json.RawMessage, *vpcv1.PageLink) { return p.Profiles, p.Next })
	if err != nil || len(profiles) == 0 {
		return nil, nil, err
	}
	whole, err := json.Marshal(profilePage{Profiles: profiles})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", operation, err)
	}
	types, report := instancetype.ReadProfiles([]joinery.File{{Name: c.String(), Data: whole}})
	if report.HasErrors() {
		return nil, report, malformed(operation, "no profile in the reply can be understood")
	}
	return types, report, nil
}

// profilePage makes the SDK's request but leaves the profiles undecoded, as the SDK fails a whole page for one odd field.
func (c *Client) profilePage(ctx context.Context, start *string) (*profilePage, *core.DetailedResponse, error) {
	builder, err := core.NewRequestBuilder(core.GET).WithContext(ctx).ResolveRequestURL(c.vpc.GetServiceURL(), "/instance/profiles", nil)
	if err != nil {
		return nil, nil, err
	}
	for name, header := range common.GetSdkHeaders("vpc", "V1", "ListInstanceProfiles") {
		builder.AddHeader(name, header)
	}
	builder.AddHeader("Accept", "application/json").AddQuery("limit", strconv.FormatInt(pageLimit, 10)).
		AddQuery("version", value(c.vpc.Version)).AddQuery("generation", strconv.FormatInt(value(c.vpc.Generation), 10))
	if start != nil {
		builder.AddQuery("start", *start)
	}
	request, err := builder.Build()
	if err != nil {
		return nil, nil, err
	}
	var page *profilePage
	response, err := c.vpc.Service.Request(request, &page)
	return page, response, err
}
