// Package gcp reads Google Cloud for package auditor. It never writes.
package gcp

import (
	"errors"

	"github.com/driftaudit/driftaudit/auditor"
)

// Options configures the reads. The zero Options uses the environment's credentials and the default limits.
type Options struct {
	// Endpoint sends every call to one base URL, each API under its usual path.
	Endpoint string
	// AccessToken and Impersonate override GOOGLE_OAUTH_ACCESS_TOKEN and GOOGLE_IMPERSONATE_SERVICE_ACCOUNT.
	AccessToken string
	Impersonate string
	// Concurrency and RequestsPerSecond bound the requests to each project. The defaults are 8 and 20.
	Concurrency       int
	RequestsPerSecond float64
	// OnRequest, if set, is told the API ("compute") and HTTP status of each attempt, or 0 if it had no answer.
	// Calls may overlap.
	OnRequest func(api string, status int)
}

// New prepares the reads. It makes no request, and looks for credentials only on first use.
func New(options Options) (*auditor.Cloud, error) {
	return nil, errors.New("not built yet")
}
