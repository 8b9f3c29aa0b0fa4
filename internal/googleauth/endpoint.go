package googleauth

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/driftaudit/driftaudit/internal/lib/safeurl"
)

// NewClient returns a client that follows no redirect, so that a token goes only where it was sent.
func NewClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		CheckRedirect: safeurl.NoRedirects,
	}
}

// Route sends every request for a googleapis.com host to endpoint, under the request's
// own path. An empty endpoint leaves base as it is.
func Route(base http.RoundTripper, endpoint string) (http.RoundTripper, error) {
	if endpoint == "" {
		return base, nil
	}
	target, err := safeurl.Parse(endpoint)
	if err != nil {
		return nil, errors.New("endpoint: " + err.Error())
	}
	return routing{base, target}, nil
}

type routing struct {
	base   http.RoundTripper
	target *url.URL
}

func (r routing) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(request.URL.Hostname(), ".googleapis.com") {
		return r.base.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	request.Host = ""
	to := request.URL
	to.Scheme, to.Host = r.target.Scheme, r.target.Host
	to.RawPath = strings.TrimSuffix(r.target.EscapedPath(), "/") + to.EscapedPath()
	to.Path = strings.TrimSuffix(r.target.Path, "/") + to.Path
	return r.base.RoundTrip(request)
}
