package alerting

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/alerting/notify"
)

// settlement is some events of one stack that a destination has accepted.
type settlement struct {
	destination string
	ids         map[string]bool
	err         error
}

// settlements lets one write of a record serve every destination that is waiting to make one.
type settlements struct {
	mu      sync.Mutex
	waiting map[string][]*settlement // by stack
	turns   sync.Map                 // of *sync.Mutex, by stack
}

func (q *settlements) swap(stack string, change func([]*settlement) []*settlement) (old []*settlement) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == nil {
		q.waiting = map[string][]*settlement{}
	}
	old = q.waiting[stack]
	q.waiting[stack] = change(old)
	return old
}

func (q *settlements) record(ctx context.Context, archive history.Archive, stack string, own *settlement) error {
	q.swap(stack, func(all []*settlement) []*settlement { return append(all, own) })
	turn, _ := q.turns.LoadOrStore(stack, &sync.Mutex{})
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	batch := q.swap(stack, func([]*settlement) []*settlement { return nil })
	if len(batch) == 0 {
		return own.err
	}
	_, err := archive.Update(ctx, stack, func(record *history.Record) (changed bool, _ error) {
		for _, settled := range batch {
			changed = record.Delivered(settled.destination, settled.ids) || changed
		}
		return changed, nil
	})
	for _, settled := range batch {
		settled.err = err
	}
	return own.err
}

func (s *Service) settle(ctx context.Context, destination *notify.Destination, accepted []history.Event, owners map[string]string) error {
	// A request may be accepted during a shutdown, and would be repeated if that went unrecorded.
	ctx, stop := notify.Linger(ctx, notify.Grace+2*time.Second)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	ids, stacks := history.IDs(accepted), map[string]bool{}
	for id := range ids {
		stacks[owners[id]] = true
	}
	_, errs := inParallel(slices.Collect(maps.Keys(stacks)), func(stack string) (*history.Record, error) {
		return nil, s.settlements.record(ctx, s.archive, stack, &settlement{destination: destination.Route.Destination, ids: ids})
	})
	return summarize(errs)
}
