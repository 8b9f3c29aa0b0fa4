package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/lib/safeurl"
)

const (
	requestTimeout = 10 * time.Second
	maxAttempts    = 4
	// A Send makes no new attempt after retryFor, unless it was told to wait, and none at all after waitFor.
	retryFor = 15 * time.Second
	waitFor  = 90 * time.Second
	// maxRetryAfter keeps one absurd answer from silencing a destination for good.
	maxRetryAfter = time.Hour
)

// Grace is how long a request in flight may go on once its context ends.
// To cut it off would leave its events owed, though they may have arrived.
const Grace = 4 * time.Second

// Linger returns a context that ends a while after its parent does.
func Linger(parent context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(while, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// Refusal is an answer other than success.
type Refusal struct {
	Status int
	// Code is the answer's body if that is one word, as Slack's errors are. Anything longer could echo the URL.
	Code string
}

// Permanent reports whether the same request will fail until someone changes something.
func (r *Refusal) Permanent() bool {
	return r.Status < 500 && r.Status != http.StatusTooManyRequests && r.Status != http.StatusRequestTimeout
}

func (r *Refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("it answered %d %s", r.Status, http.StatusText(r.Status)))
	if r.Code != "" {
		text += " (" + r.Code + ")"
	}
	switch {
	case r.Status < 400:
		return text + ", and redirects are not followed; give the final URL"
	case r.Permanent():
		return text + ", which trying again will not mend; check its URL and secret"
	default:
		return text
	}
}

type poster struct {
	url        *url.URL
	client     *http.Client
	firstPause time.Duration
	// notBefore holds a Retry-After from one Send to the next.
	notBefore time.Time
}

func newPoster(url *url.URL) *poster {
	return &poster{url: url, firstPause: 500 * time.Millisecond, client: &http.Client{
		Timeout: requestTimeout,
		// A redirected POST becomes a GET, whose success would lose the alert.
		CheckRedirect: safeurl.NoRedirects,
	}}
}

func (p *poster) post(ctx context.Context, m message) error {
	began := time.Now()
	var pause time.Duration
	for attempt := 1; ; attempt++ {
		if p.notBefore.Sub(began) > waitFor {
			return fmt.Errorf("its Retry-After asks for no request before %s", p.notBefore.UTC().Format(time.RFC3339))
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(pause, time.Until(p.notBefore))):
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err := p.attempt(ctx, m)
		refusal, refused := errors.AsType[*Refusal](err)
		toldToWait := p.notBefore.After(time.Now())
		if err == nil || refused && refusal.Permanent() || attempt == maxAttempts || !toldToWait && time.Since(began) > retryFor {
			return err
		}
		pause = p.firstPause << (attempt - 1)
	}
}

func (p *poster) attempt(ctx context.Context, m message) error {
	ctx, cancel := Linger(ctx, Grace)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url.String(), bytes.NewReader(m.body))
	if err != nil {
		return p.withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "driftaudit")
	if m.header != nil {
		if err := m.header(request.Header); err != nil {
			return err
		}
	}
	response, err := p.client.Do(request)
	if err != nil {
		return p.withoutURL(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status alone decides
	if response.StatusCode >= 200 && response.StatusCode < 300 {
		return nil
	}
	refusal := &Refusal{Status: response.StatusCode}
	if word := strings.TrimSpace(string(body)); len(word) <= 40 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") == "" && !strings.Contains(p.url.String(), word) {
		refusal.Code = word
	}
	if !refusal.Permanent() {
		p.notBefore = time.Now().Add(retryAfter(response.Header.Get("Retry-After")))
	}
	return refusal
}

// withoutURL also drops the host's name, which with some services is the secret part,
// and what net/http quotes of a malformed answer, which may echo the URL.
func (p *poster) withoutURL(err error) error {
	text, _, _ := strings.Cut(safeurl.WithoutURL(err).Error(), ` "`)
	return errors.New(strings.ReplaceAll(text, p.url.Hostname(), "HOST"))
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), maxRetryAfter)
	}
	return 0
}
