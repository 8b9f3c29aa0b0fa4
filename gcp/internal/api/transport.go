package gcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	"google.golang.org/api/googleapi"

	"github.com/driftaudit/driftaudit/internal/lib/textfile"
)

const (
	maxInFlight   = 128       // across all projects
	maxAnswerSize = 256 << 20 // a page of 500 VMs, each with the most metadata that Google allows
	maxAttempts   = 6         // but a rate limit is retried until patience runs out
)

// patience is how long reads are tried.
type patience struct {
	firstRetry time.Duration
	attempt    time.Duration
	failing    time.Duration
	limited    time.Duration // Google refills quota each minute
}

var realPatience = patience{firstRetry: 250 * time.Millisecond, attempt: 20 * time.Second, failing: 28 * time.Second, limited: 75 * time.Second}

type callPolicy struct {
	next        http.RoundTripper
	patience    patience
	concurrency int
	perSecond   float64
	inFlight    *semaphore.Weighted
	observe     func(api string, status int)
}

// transport paces and retries the calls of one session. It hands Google's clients,
// which never retry, only whole answers: anything else is an error.
type transport struct {
	*callPolicy
	quotas sync.Map // of *quota, by API and project
}

// quota is one API in one project.
type quota struct {
	slots *semaphore.Weighted
	pace  *rate.Limiter

	mu           sync.Mutex
	failingSince time.Time // shared, so that a queue of reads does not wait out an outage one by one
	failure      error
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close()
	}
	path := request.URL.Path
	if request.Method != http.MethodGet && !strings.HasSuffix(path, ":getIamPolicy") && !strings.HasSuffix(path, "/entries:list") {
		return nil, fmt.Errorf("refused to %s %s: driftaudit only reads", request.Method, path)
	}
	api, _, _ := strings.Cut(request.URL.Host, ".")
	api = api[strings.LastIndex(api, "-")+1:] // without a workload's location
	q := t.quota(api + " " + quotaOwner(path))

	pauses := backoff.ExponentialBackOff{InitialInterval: t.patience.firstRetry, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: 40 * t.patience.firstRetry}
	pauses.Reset()
	var started time.Time
	for attempts := 1; ; attempts++ {
		response, err := t.attempt(request, api, q, &started)
		if err == nil || !passing(err) || request.Context().Err() != nil {
			return response, err
		}
		pause := max(pauses.NextBackOff(), retryAfter(err))
		if attempts >= maxAttempts && !rateLimited(err) || time.Since(started)+pause > t.patience.with(err) {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-request.Context().Done():
			return nil, err
		}
	}
}

func (p patience) with(err error) time.Duration {
	if rateLimited(err) {
		return p.limited
	}
	return p.failing
}

func quotaOwner(path string) string {
	parts := strings.Split(path, "/")
	if i := slices.IndexFunc(parts, func(part string) bool { return part == "projects" || part == "organizations" }); i >= 0 && i+1 < len(parts) {
		return strings.TrimSuffix(parts[i+1], ":getIamPolicy")
	}
	return ""
}

func (t *transport) quota(key string) *quota {
	if known, ok := t.quotas.Load(key); ok {
		return known.(*quota)
	}
	burst := max(1, int(2*t.perSecond))
	known, _ := t.quotas.LoadOrStore(key, &quota{slots: semaphore.NewWeighted(int64(t.concurrency)), pace: rate.NewLimiter(rate.Limit(t.perSecond), burst)})
	return known.(*quota)
}

// attempt waits its turn, which does not count against patience, and then makes one call.
func (t *transport) attempt(request *http.Request, api string, q *quota, started *time.Time) (*http.Response, error) {
	ctx := request.Context()
	if err := q.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer q.slots.Release(1)
	if err := t.inFlight.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	// The slot is kept until the answer is decoded, or answers would pile up in memory faster than that.
	release := sync.OnceFunc(func() { t.inFlight.Release(1) })
	response, err := t.paced(request, api, q, started)
	if err != nil {
		release()
		return nil, err
	}
	response.Body = releasing{response.Body, release}
	return response, nil
}

type releasing struct {
	io.Reader
	release func()
}

func (r releasing) Close() error { r.release(); return nil }

func (t *transport) paced(request *http.Request, api string, q *quota, started *time.Time) (*http.Response, error) {
	ctx := request.Context()
	left, lastFailure := q.patienceLeft(t.patience)
	if left <= 0 {
		return nil, givenUp{lastFailure}
	}
	if q.pace.Wait(ctx) != nil {
		return nil, givenUp{context.DeadlineExceeded}
	}
	now := time.Now()
	if started.IsZero() {
		*started = now
	}
	ctx, cancel := context.WithTimeoutCause(ctx, left, errNoAnswer)
	defer cancel()
	response, status, err := t.call(ctx, request)
	if err != nil && errors.Is(context.Cause(ctx), errNoAnswer) {
		err = errNoAnswer
		if left < t.patience.attempt { // it was cut short by the failures before it, which say more
			err = lastFailure
		}
	}
	q.record(now, err)
	if t.observe != nil {
		t.observe(api, status)
	}
	return response, err
}

func (q *quota) patienceLeft(p patience) (time.Duration, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failure == nil {
		return p.attempt, nil
	}
	return min(p.with(q.failure)-time.Since(q.failingSince), p.attempt), q.failure
}

func (q *quota) record(started time.Time, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err == nil || !passing(err) {
		q.failure = nil
		return
	}
	if q.failure == nil {
		q.failingSince = started
	}
	q.failure = err
}

func (t *transport) call(ctx context.Context, original *http.Request) (*http.Response, int, error) {
	request := original.Clone(ctx)
	request.Header.Set("User-Agent", "driftaudit (gzip)") // Google compresses only for agents that say gzip
	if original.GetBody != nil {
		request.Body, _ = original.GetBody() // an in-memory body cannot fail
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	var body bytes.Buffer
	if response.ContentLength > maxAnswerSize {
		return nil, response.StatusCode, textfile.TooLargeError{Limit: maxAnswerSize}
	}
	body.Grow(int(max(response.ContentLength, 0)) + bytes.MinRead)
	if _, err := body.ReadFrom(textfile.Limit(response.Body, maxAnswerSize)); err != nil {
		return nil, response.StatusCode, err
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body.Bytes()))
	if err := googleapi.CheckResponse(&whole); err != nil {
		return nil, response.StatusCode, err
	}
	if text := bytes.TrimSpace(body.Bytes()); !bytes.HasPrefix(text, []byte("{")) || !bytes.HasSuffix(text, []byte("}")) {
		return nil, response.StatusCode, errNotJSON
	}
	if raw, ok := ctx.Value(rawAnswerKey{}).(*[]byte); ok {
		*raw = body.Bytes()
	}
	return &whole, response.StatusCode, nil
}

type rawAnswerKey struct{}

// keepingRawAnswer is the only way to see past a generated client to the JSON that it decoded.
func keepingRawAnswer(ctx context.Context, raw *[]byte) context.Context {
	return context.WithValue(ctx, rawAnswerKey{}, raw)
}

func retryAfter(err error) time.Duration {
	var answer *googleapi.Error
	if !errors.As(err, &answer) {
		return 0
	}
	seconds, _ := strconv.ParseUint(answer.Header.Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second
}
