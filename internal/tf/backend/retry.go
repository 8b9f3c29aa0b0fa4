package backend

import (
	"context"
	"errors"
	"sync"
	"time"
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
	err := attempt()
	// Counting from the first failure gives a long download a second chance too.
	deadline := time.Now().Add(retryWindow)
	for pause := retryWindow / 128; isTransient(err) && time.Until(deadline) > pause; pause *= 2 {
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
		err = attempt()
	}
	return err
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
