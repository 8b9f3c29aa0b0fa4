package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	// Locks never expire, and a killed run leaves its lock behind.
	staleAfter  = 2 * time.Hour
	maxLockSize = 64 << 10

	operationApply = "OperationTypeApply"
	lockFileSuffix = ".tflock"
)

// lock is the record that Terraform leaves while it holds a state.
type lock struct {
	Operation string
	Who       string
	Created   time.Time

	running bool // the backend vouches for its holder, so it is not stale at any age
}

// readLock decodes a lock that was written at the given time. One that makes no sense is still a lock.
func readLock(r io.Reader, written time.Time) (*lock, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxLockSize))
	if err != nil {
		return nil, err
	}
	held := &lock{}
	_ = json.Unmarshal(text, held)
	if held.Created.IsZero() {
		held.Created = written
	}
	return held, nil
}

// checkLock fails if an apply holds the lock. Other operations change nothing in the cloud.
func (s *Source) checkLock(ctx context.Context, now time.Time) (warnings []string, err error) {
	held, err := s.store.lock(ctx, s.key)
	switch {
	case isTransient(err), errors.As(err, new(credentialsError)):
		return nil, err
	case err != nil:
		return []string{fmt.Sprintf("cannot tell from the state's lock whether an apply is running: %v", err)}, nil
	case held == nil:
		return nil, nil
	case !held.running && !held.Created.IsZero() && now.Sub(held.Created).Abs() > staleAfter:
		return []string{fmt.Sprintf("disregarded a stale lock (%s); if that run has ended, release it with `terraform force-unlock`", held.describe(now))}, nil
	case held.Operation == operationApply:
		return nil, fmt.Errorf("an apply holds the state's lock (%s); audit again when it has finished", held.describe(now))
	case held.Operation == "":
		return nil, fmt.Errorf("the state is locked, perhaps by an apply (%s); audit again when it has finished", held.describe(now))
	default:
		return nil, nil
	}
}

func (l *lock) describe(now time.Time) string {
	holder := fmt.Sprintf("held by %.100q", cmp.Or(l.Who, "unknown"))
	if l.Created.IsZero() {
		return holder
	}
	age := max(now.Sub(l.Created), 0)
	if age < time.Minute {
		return fmt.Sprintf("%s for %s", holder, age.Truncate(time.Second))
	}
	return fmt.Sprintf("%s for %s", holder, strings.TrimSuffix(age.Truncate(time.Minute).String(), "0s"))
}
