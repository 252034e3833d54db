package ibmcloud

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/platform-services-go-sdk/globalcatalogv1"
	"github.com/IBM/platform-services-go-sdk/globaltaggingv1"
	"github.com/IBM/vpc-go-sdk/vpcv1"
)

// Options configure a Client. Region and one of the keys are required.
type Options struct {
	// Region is such as "eu-de".
	Region string
	// APIKey is used for every service, except that VPC calls use VPCAPIKey if it is set.
	APIKey, VPCAPIKey string
	Endpoints         Endpoints
	// RequestsPerSecond limits calls to each service, retries included. The default is 20.
	RequestsPerSecond float64
	// MaxAttempts bounds the tries of one call. The default is 6.
	MaxAttempts int
	// Timeout bounds one try. The default is 30 seconds.
	Timeout time.Duration
	// RetryWait is the first wait between tries, which doubles each time. The default is half a second.
	RetryWait time.Duration
	// Transport defaults to a copy of http.DefaultTransport, which follows the environment's proxy settings.
	Transport http.RoundTripper
}

// Endpoints are the services' base URLs. An empty one means IBM's public endpoint.
type Endpoints struct {
	IAM, VPC, Catalog, Tagging string
}

// EndpointsAt returns the endpoints of one server that stands in for every service, such as an ibmsim.Server.
func EndpointsAt(url string) Endpoints {
	url = strings.TrimSuffix(url, "/")
	return Endpoints{IAM: url, VPC: url + "/v1", Catalog: url + "/api/v1", Tagging: url}
}

// Client is one region of one account. It is safe for concurrent use.
type Client struct {
	options Options
	vpc     *vpcv1.VpcV1
	catalog *globalcatalogv1.GlobalCatalogV1
	tagging *globaltaggingv1.GlobalTaggingV1
}

var regionSyntax = regexp.MustCompile(`^[a-z]{2}-[a-z]+$`)

// New returns a client. It makes no call, so a wrong key shows at the first one, as ErrBadAPIKey.
func New(options Options) (*Client, error) {
	if !regionSyntax.MatchString(options.Region) {
		return nil, fmt.Errorf("region %q is not a name such as eu-de or us-south", options.Region)
	}
	// A key saved with `echo` ends in a newline.
	general, forVPC := strings.TrimSpace(options.APIKey), strings.TrimSpace(options.VPCAPIKey)
	options.APIKey, options.VPCAPIKey = cmp.Or(general, forVPC), cmp.Or(forVPC, general)
	if options.APIKey == "" {
		return nil, fmt.Errorf("%w: none was given", ErrBadAPIKey)
	}
	options.RequestsPerSecond = cmp.Or(options.RequestsPerSecond, 20)
	options.MaxAttempts = cmp.Or(options.MaxAttempts, 6)
	options.Timeout = cmp.Or(options.Timeout, 30*time.Second)
	options.RetryWait = cmp.Or(options.RetryWait, 500*time.Millisecond)
	if options.Transport == nil {
		options.Transport = defaultTransport()
	}

	generalAuth, generalErr := newAuthenticator(options.APIKey, options)
	vpcAuth, vpcErr := generalAuth, error(nil)
	if options.VPCAPIKey != options.APIKey {
		vpcAuth, vpcErr = newAuthenticator(options.VPCAPIKey, options)
	}
	if err := cmp.Or(generalErr, vpcErr); err != nil {
		return nil, err
	}

	c := &Client{options: options}
	var errs [3]error
	// The URL is built here because the SDK's own table refuses regions newer than itself.
	c.vpc, errs[0] = vpcv1.NewVpcV1(&vpcv1.VpcV1Options{
		URL: cmp.Or(options.Endpoints.VPC, "https://"+options.Region+".iaas.cloud.ibm.com/v1"), Authenticator: vpcAuth,
	})
	c.catalog, errs[1] = globalcatalogv1.NewGlobalCatalogV1(&globalcatalogv1.GlobalCatalogV1Options{
		URL: options.Endpoints.Catalog, Authenticator: &core.NoAuthAuthenticator{}, // Public prices need no token.
	})
	c.tagging, errs[2] = globaltaggingv1.NewGlobalTaggingV1(&globaltaggingv1.GlobalTaggingV1Options{
		URL: options.Endpoints.Tagging, Authenticator: generalAuth,
	})
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("setting up the IBM SDKs: %w", err)
	}
	c.vpc.Service.Client = newHTTPClient(options, vpcAuth)
	c.catalog.Service.Client = newHTTPClient(options, nil)
	c.tagging.Service.Client = newHTTPClient(options, generalAuth)
	return c, nil
}

// String names the client without its keys.
func (c *Client) String() string { return "IBM Cloud " + c.options.Region }

// value reads one of the SDKs' optional fields.
func value[T any](pointer *T) T {
	if pointer == nil {
		var zero T
		return zero
	}
	return *pointer
}

// optional is the reverse of value, for filters.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
