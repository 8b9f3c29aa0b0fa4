package backend

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/internal/lib/retry"
)

// Together these end a read that keeps failing within about 30 seconds. Tests shorten them.
var (
	stallLimit  = 12 * time.Second // how long a request may go without progress
	retryWindow = 8 * time.Second  // how long after the first failure another attempt may start
)

// transient marks a failure that may pass.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

func isTransient(err error) bool { return errors.As(err, new(transient)) }

// persist repeats attempt while it fails in a way that may pass. The clients' own retries are off,
// since only here can a download that breaks halfway be started again.
func persist(ctx context.Context, attempt func() error) error {
	return retry.Do(ctx, retryWindow/128, func(err error) retry.Allowance {
		if isTransient(err) {
			return retry.Allowance{Window: retryWindow}
		}
		return retry.Allowance{}
	}, attempt)
}

// lazy makes a client on first use. It remembers only success, so a daemon recovers once credentials appear.
type lazy[T any] struct {
	mu   sync.Mutex
	made *T
}

func (l *lazy[T]) get(build func() (*T, error)) (*T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.made == nil {
		made, err := build()
		if err != nil {
			return nil, err
		}
		l.made = made
	}
	return l.made, nil
}
