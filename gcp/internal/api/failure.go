package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/internal/googleauth"
	"github.com/driftaudit/driftaudit/internal/lib/retry"
	"github.com/driftaudit/driftaudit/internal/lib/safeurl"
	"github.com/driftaudit/driftaudit/internal/lib/textfile"
)

const maxQuotedMessage = 300

var errNoAnswer = errors.New("Google did not answer in time") //nolint:staticcheck // a proper noun

// givenUp is a failure that is no longer worth retrying.
type givenUp struct{ error }

func (g givenUp) Unwrap() error { return g.error }

// passing reports whether another attempt might succeed.
func passing(err error) bool {
	var (
		answer      *googleapi.Error
		credentials googleauth.CredentialsError
		certificate *tls.CertificateVerificationError
	)
	switch {
	case errors.As(err, &givenUp{}), errors.As(err, &textfile.TooLargeError{}), errors.As(err, &certificate):
		return false
	case errors.As(err, &credentials):
		return credentials.Passing
	case errors.As(err, &answer):
		return rateLimited(err) || retry.Passing(answer.Code)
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

// NotFound reports a 404.
func NotFound(err error) bool { return hasStatus(err, http.StatusNotFound) }

// Forbidden reports a 403.
func Forbidden(err error) bool { return hasStatus(err, http.StatusForbidden) }

// SaysGone reports a 404 about the resource itself. One for a missing project differs only in its message.
func SaysGone(err error, name string) bool {
	var answer *googleapi.Error
	return NotFound(err) && errors.As(err, &answer) && strings.Contains(answer.Message, names.Last(name, 2))
}

// SaysNotFound reports a 404 in Google's own form, and not a proxy's.
func SaysNotFound(err error) bool {
	answer, answered := errors.AsType[*googleapi.Error](err)
	return answered && answer.Code == http.StatusNotFound && answer.Message != ""
}

// Refused reports an answer that will be the same next time, as opposed to a timeout or an outage.
func Refused(err error) bool {
	answer, answered := errors.AsType[*googleapi.Error](err)
	return answered && !rateLimited(err) && !retry.Passing(answer.Code)
}

// Access is what a read requires.
type Access struct {
	API         string // as in API.googleapis.com
	Permissions []string
}

// Needs makes an Access.
func Needs(api string, permissions ...string) Access { return Access{api, permissions} }

// Explain says why a read failed, and what to do about it.
func (a Access) Explain(what string, err error) error {
	return readError{"cannot read " + what + ": " + a.reason(err), err}
}

// readError words a failure in full, since its cause's own text can hold a whole answer.
type readError struct {
	message string
	cause   error
}

func (e readError) Error() string { return e.message }
func (e readError) Unwrap() error { return e.cause }

// Disabled reports a refusal because the API is not enabled.
func Disabled(err error) bool {
	var answer *googleapi.Error
	return errors.As(err, &answer) && answer.Code == http.StatusForbidden &&
		mentions(answer, "accessNotConfigured", "SERVICE_DISABLED", "/apis/api/", "has not been used in project")
}

// LacksPermission reports a refusal that a grant would cure.
func LacksPermission(err error) bool {
	return Forbidden(err) && strings.HasPrefix(Access{}.reason(err), "permission denied")
}

func (a Access) reason(err error) string {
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
	case Disabled(err):
		return "the API " + a.API + ".googleapis.com is disabled, or the project does not exist (" + said + ")"
	case mentions(answer, "SECURITY_POLICY_VIOLATED", "vpcServiceControls"):
		return "a VPC Service Controls perimeter refuses the call, and must admit the caller (" + said + ")"
	case mentions(answer, "USER_PROJECT_DENIED"):
		return "the caller needs serviceusage.services.use on its quota project (" + said + ")"
	case mentions(answer, "BILLING_DISABLED", "billing to be enabled"):
		return "billing is disabled (" + said + ")"
	case a.Permissions == nil:
		return "permission denied (" + said + ")"
	default:
		return "permission denied; it needs " + strings.Join(a.Permissions, " and ") + " (" + said + ")"
	}
}
