// Package gcp reads Google Cloud for package auditor. It never writes.
package gcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"golang.org/x/sync/semaphore"
	"google.golang.org/api/assuredworkloads/v1"
	"google.golang.org/api/cloudresourcemanager/v3"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/iam/v1"
	"google.golang.org/api/iap/v1"
	"google.golang.org/api/logging/v2"
	"google.golang.org/api/option"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/googleauth"
	"github.com/driftaudit/driftaudit/internal/tf"
)

// Options configures the reads. The zero Options uses the environment's credentials and the default limits.
type Options struct {
	// Endpoint sends every call to one base URL, each API under its usual path.
	Endpoint string
	// AccessToken and Impersonate override GOOGLE_OAUTH_ACCESS_TOKEN and GOOGLE_IMPERSONATE_SERVICE_ACCOUNT.
	AccessToken string
	Impersonate string
	// Concurrency and RequestsPerSecond bound the requests to each API in each project,
	// which is how Google counts quota. The defaults are 8 and 20.
	Concurrency       int
	RequestsPerSecond float64
	// OnRequest, if set, is told the API ("compute") and HTTP status of each attempt, or 0 if it had no answer.
	// Calls may overlap.
	OnRequest func(api string, status int)
}

// New prepares the reads. It makes no request, and looks for credentials only on first use.
func New(options Options) (*auditor.Cloud, error) {
	policy, err := newCallPolicy(options)
	if err != nil {
		return nil, err
	}
	return policy.cloud(), nil
}

func newCallPolicy(options Options) (*callPolicy, error) {
	if options.Concurrency < 0 || options.RequestsPerSecond < 0 {
		return nil, errors.New("concurrency and requests per second must not be negative")
	}
	connections := http.DefaultTransport.(*http.Transport).Clone()
	connections.MaxIdleConns, connections.MaxIdleConnsPerHost = maxInFlight, maxInFlight
	routed, err := googleauth.Route(connections, options.Endpoint)
	if err != nil {
		return nil, err
	}
	identity := googleauth.FromEnvironment()
	identity.AccessToken = cmp.Or(options.AccessToken, identity.AccessToken)
	identity.Impersonate = cmp.Or(options.Impersonate, identity.Impersonate)
	return &callPolicy{
		next: identity.Transport(routed), patience: realPatience, observe: options.OnRequest, inFlight: semaphore.NewWeighted(maxInFlight),
		concurrency: cmp.Or(options.Concurrency, 8), perSecond: cmp.Or(options.RequestsPerSecond, 20),
	}, nil
}

func (policy *callPolicy) cloud() *auditor.Cloud {
	provider := &contract.Provider{Types: map[string]contract.Type{}, Code: reading{}, Open: func() contract.Session {
		return newSession(newClients(&transport{callPolicy: policy}), policy.concurrency)
	}}
	for name, audited := range types() {
		provider.Types[name] = audited.attributes()
	}
	return &auditor.Cloud{Sealed: tf.Seal(provider)}
}

// clients are Google's generated clients, all on one transport.
type clients struct {
	options []option.ClientOption
	compute *compute.Service
	manager *cloudresourcemanager.Service
	iam     *iam.Service
	iap     *iap.Service
	logging *logging.Service
}

func newClients(transport http.RoundTripper) *clients {
	c := &clients{options: []option.ClientOption{option.WithHTTPClient(googleauth.NewClient(transport)), option.WithLogger(googleauth.Silent)}}
	c.compute = connect(c, compute.NewService, "compute.googleapis.com/compute/v1")
	c.manager = connect(c, cloudresourcemanager.NewService, "cloudresourcemanager.googleapis.com")
	c.iam = connect(c, iam.NewService, "iam.googleapis.com")
	c.iap = connect(c, iap.NewService, "iap.googleapis.com")
	c.logging = connect(c, logging.NewService, "logging.googleapis.com")
	return c
}

// workloads returns a client for one location, since each has its own host.
func (c *clients) workloads(location string) *assuredworkloads.Service {
	return connect(c, assuredworkloads.NewService, workloadHost(location))
}

func connect[S any](c *clients, newService func(context.Context, ...option.ClientOption) (*S, error), address string) *S {
	service, err := newService(context.Background(), append(c.options[:len(c.options):len(c.options)], option.WithEndpoint("https://"+address+"/"))...)
	if err != nil {
		panic(err) // given a client and an endpoint, it has nothing left that can fail
	}
	return service
}
