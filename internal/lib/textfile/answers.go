package textfile

import (
	"cmp"
	"io"
	"net/http"
)

// LimitAnswers holds the body of each answer to the limit for its request. A nil base is the default transport.
func LimitAnswers(base http.RoundTripper, limit func(*http.Request) int64) http.RoundTripper {
	return limitedAnswers{base, limit}
}

type limitedAnswers struct {
	base  http.RoundTripper
	limit func(*http.Request) int64
}

func (l limitedAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := cmp.Or(l.base, http.DefaultTransport).RoundTrip(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{Limit(response.Body, l.limit(request)), response.Body}
	}
	return response, err
}
