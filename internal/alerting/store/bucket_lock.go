package store

import (
	"context"
	"errors"
	"time"
)

// Lock takes a lease: an object that its holder keeps rewriting. A waiter that sees one
// generation last for the whole lease takes it over, so no two clocks are compared.
// A holder that stalls for that long is not told, so the lock can save work but not guard data.
func (b *bucket) Lock(ctx context.Context, name string) (func(), error) {
	key := name + ".lock"
	held, err := b.acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	// The holder may still be finishing after ctx ends, so only unlock ends the lease.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	release, released := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(released)
		for {
			select {
			case <-release:
				_ = b.Delete(ctx, key, held) // a lease that is left behind runs out
				return
			case <-time.After(b.lease / 4):
				if renewed, err := b.Write(ctx, key, leaseBody(), held); err == nil {
					held = renewed
				}
			}
		}
	}()
	return func() {
		defer cancel()
		close(release)
		select {
		case <-released:
		case <-time.After(b.lease / 4):
		}
	}, nil
}

func (b *bucket) acquire(ctx context.Context, key string) (Version, error) {
	var watched Version
	var since time.Time
	for {
		_, found, err := b.Read(ctx, key)
		if err != nil {
			return "", err
		}
		if found != watched {
			watched, since = found, time.Now()
		}
		if found == "" || time.Since(since) >= b.lease {
			if held, err := b.Write(ctx, key, leaseBody(), found); !errors.Is(err, ErrConflict) {
				return held, err
			}
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(b.lease / 20):
		}
	}
}

// leaseBody is only for a person who finds the object.
func leaseBody() []byte {
	return []byte(`{"renewed": "` + time.Now().UTC().Format(time.RFC3339) + `"}`)
}
