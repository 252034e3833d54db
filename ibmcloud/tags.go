package ibmcloud

import (
	"context"
	"slices"

	"github.com/IBM/platform-services-go-sdk/globaltaggingv1"
)

// AttachTags adds user tags to resources, a hundred to a call, and returns the CRNs that now have them.
// IBM can refuse single resources, such as very new ones, inside a successful reply.
func (c *Client) AttachTags(ctx context.Context, crns, tags []string) (tagged []string, err error) {
	for batch := range slices.Chunk(crns, int(pageLimit)) {
		results, response, err := c.tagging.AttachTagWithContext(ctx, &globaltaggingv1.AttachTagOptions{
			TagNames: tags, TagType: new("user"),
			Resources: convertAll(batch, func(crn *string) globaltaggingv1.Resource { return globaltaggingv1.Resource{ResourceID: crn} }),
		})
		if err != nil {
			return tagged, c.failure(ctx, "attach_tag", response, err)
		}
		for _, result := range value(results).Results {
			if !value(result.IsError) {
				tagged = append(tagged, value(result.ResourceID))
			}
		}
	}
	return tagged, nil
}

// Tags returns a resource's user tags. Reads lag behind writes by some seconds.
func (c *Client) Tags(ctx context.Context, crn string) ([]string, error) {
	var tags []string
	for {
		page, response, err := c.tagging.ListTagsWithContext(ctx, &globaltaggingv1.ListTagsOptions{
			AttachedTo: &crn, TagType: new("user"), Offset: new(int64(len(tags))), Limit: new(pageLimit),
		})
		if err != nil {
			return nil, c.failure(ctx, "list_tags", response, err)
		}
		items, total := value(page).Items, value(page).TotalCount
		tags = append(tags, convertAll(items, func(t *globaltaggingv1.Tag) string { return value(t.Name) })...)
		switch {
		case total != nil && int64(len(tags)) >= *total:
			return tags, nil
		case len(items) == 0:
			return nil, malformed("list_tags", "a page before the end is empty")
		}
	}
}
