package gcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"cloud.google.com/go/auth"
	"google.golang.org/api/googleapi"

	"github.com/driftaudit/driftaudit/internal/googleauth"
	"github.com/driftaudit/driftaudit/internal/lib/safeurl"
	"github.com/driftaudit/driftaudit/internal/lib/textfile"
)

const maxQuotedMessage = 300

var (
	errNoAnswer = errors.New("Google did not answer in time") //nolint:staticcheck // a proper noun
	errNotJSON  = errors.New("the answer was cut short, or is not JSON")
)

// givenUp is a failure that is no longer worth retrying.
type givenUp struct{ error }

func (g givenUp) Unwrap() error { return g.error }

// passing reports whether another attempt might succeed.
func passing(err error) bool {
	var (
		answer      *googleapi.Error
		refusal     *auth.Error
		network     *net.OpError
		certificate *tls.CertificateVerificationError
	)
	switch {
	case errors.As(err, &givenUp{}), errors.As(err, &textfile.TooLargeError{}), errors.As(err, &certificate):
		return false
	case errors.As(err, &googleauth.CredentialsError{}):
		return errors.As(err, &refusal) && refusal.Temporary() || errors.As(err, &network)
	case errors.As(err, &answer):
		return rateLimited(err) || answer.Code == http.StatusRequestTimeout || answer.Code >= 500 && answer.Code != http.StatusNotImplemented
	default:
		return true
	}
}

// rateLimited tells a rate limit from a denial: Compute answers 403 to both.
func rateLimited(err error) bool {
	var answer *googleapi.Error
	return errors.As(err, &answer) && (answer.Code == http.StatusTooManyRequests ||
		answer.Code == http.StatusForbidden && mentions(answer, "rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED"))
}

func mentions(answer *googleapi.Error, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(answer.Body, phrase) })
}

func hasStatus(err error, status int) bool {
	var answer *googleapi.Error
	return errors.As(err, &answer) && answer.Code == status
}

func notFound(err error) bool  { return hasStatus(err, http.StatusNotFound) }
func forbidden(err error) bool { return hasStatus(err, http.StatusForbidden) }

// saysGone reports a 404 about the resource itself. One for a missing project differs only in its message.
func saysGone(err error, name string) bool {
	var answer *googleapi.Error
	return notFound(err) && errors.As(err, &answer) && strings.Contains(answer.Message, lastSegments(name, 2))
}

// access is what a read requires.
type access struct {
	api         string // as in API.googleapis.com
	permissions []string
}

func needs(api string, permissions ...string) access { return access{api, permissions} }

// explain says why a read failed, and what to do about it.
func (a access) explain(what string, err error) error {
	return readError{"cannot read " + what + ": " + a.reason(err), err}
}

// readError words a failure in full, since its cause's own text can hold a whole answer.
type readError struct {
	message string
	cause   error
}

func (e readError) Error() string { return e.message }
func (e readError) Unwrap() error { return e.cause }

func apiDisabled(err error) bool {
	var answer *googleapi.Error
	return errors.As(err, &answer) && answer.Code == http.StatusForbidden &&
		mentions(answer, "accessNotConfigured", "SERVICE_DISABLED", "/apis/api/", "has not been used in project")
}

func (a access) reason(err error) string {
	var answer *googleapi.Error
	if errors.Is(err, context.DeadlineExceeded) && !errors.As(err, &googleauth.CredentialsError{}) {
		return "the run's deadline passed"
	}
	if !errors.As(err, &answer) {
		return safeurl.WithoutURL(err).Error()
	}
	said := fmt.Sprintf("HTTP %d", answer.Code)
	if answer.Message != "" {
		said += fmt.Sprintf(": %.*s", maxQuotedMessage, answer.Message)
	}
	switch {
	case rateLimited(err):
		return "the rate limit did not lift; lower the request rate, or raise the quota (" + said + ")"
	case answer.Code == http.StatusUnauthorized:
		return "Google rejected the credentials, which may have expired (" + said + ")"
	case answer.Code != http.StatusForbidden:
		return said
	case apiDisabled(err):
		return "the API " + a.api + ".googleapis.com is disabled, or the project does not exist (" + said + ")"
	case mentions(answer, "BILLING_DISABLED", "billing to be enabled"):
		return "billing is disabled (" + said + ")"
	default:
		return "permission denied; it needs " + strings.Join(a.permissions, " and ") + " (" + said + ")"
	}
}
