package stacks

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/driftaudit/driftaudit/internal/tf/backend"
	"github.com/driftaudit/driftaudit/statefile"
)

// sources keeps the state that was last read from each place, for as long as the code still names that place and it still works.
type sources struct {
	mu            sync.Mutex
	current, last map[string]*keptSource // by address
}

type keptSource struct {
	*backend.Source
	failed atomic.Bool
}

func (k *keptSource) load(ctx context.Context) (*statefile.State, []string, error) {
	state, warnings, err := k.Load(ctx)
	if err != nil && !errors.Is(err, backend.ErrApplying) {
		k.failed.Store(true)
	}
	return state, warnings, err
}

func (s *sources) keep(found *backend.Source) *keptSource {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := cmp.Or(s.current[found.Name()], s.last[found.Name()])
	if kept == nil || kept.failed.Load() || !kept.SameAs(found) {
		kept = &keptSource{Source: found}
	}
	s.current[found.Name()] = kept
	return kept
}

// age forgets those that have not been asked for since the last time.
func (s *sources) age() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.last = map[string]*keptSource{}, s.current
}
