// Package safeurl checks the URLs that secrets are sent to, and keeps secrets in URLs out of messages.
package safeurl

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Parse accepts https, and plain http on loopback. Its errors never quote the URL.
func Parse(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return nil, errors.New("it is not an https:// URL")
	case parsed.Scheme == "http" && !Loopback(parsed.Hostname()):
		return nil, errors.New("plain http:// is allowed only on loopback; use https://")
	default:
		return parsed, nil
	}
}

// Loopback reports whether a host name or address is this machine.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// NoRedirects is a client's CheckRedirect that follows none, so that a secret goes only where it was sent.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// WithoutURL strips the URL that net/http puts in its errors.
func WithoutURL(err error) error {
	var wrapped *url.Error
	for errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	return err
}
