// Package retry is the one policy for trying a call again: a pause that doubles, with jitter, and never less than the server asked for.
package retry

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// maxWait keeps one absurd Retry-After from silencing a caller for good.
const maxWait = time.Hour

// Allowance is how much more trying one failure deserves. The zero Allowance is none.
type Allowance struct {
	// Window is how long after the first failure another attempt may start.
	Window time.Duration
	// Attempts bounds them in all, unless it is zero.
	Attempts int
	// Wait is the least pause before the next.
	Wait time.Duration
}

// Pauses grow from first to longest.
func Pauses(first, longest time.Duration) backoff.BackOff {
	pauses := &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 0.3}
	pauses.Reset()
	return pauses
}

// Do returns the error of the last attempt, also where ctx ends.
func Do(ctx context.Context, firstPause time.Duration, allow func(error) Allowance, attempt func() error) error {
	err := attempt()
	firstFailure, pauses := time.Now(), Pauses(firstPause, 40*firstPause)
	for attempts := 1; err != nil && ctx.Err() == nil; attempts++ {
		allowed := allow(err)
		pause := max(pauses.NextBackOff(), allowed.Wait)
		if time.Since(firstFailure)+pause >= allowed.Window || allowed.Attempts > 0 && attempts >= allowed.Attempts {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
			err = attempt()
		}
	}
	return err
}

// Passing reports whether an HTTP status says that the same request may succeed later.
func Passing(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
}

// After reads a Retry-After header, which gives seconds or a date.
func After(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxWait)
	}
	if date, err := http.ParseTime(text); err == nil {
		return min(max(time.Until(date), 0), maxWait)
	}
	return 0
}
