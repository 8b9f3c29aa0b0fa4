package alerting

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/alerting/notify"
)

// lockTimeout is how long to wait for another process's delivery to the same destination.
const lockTimeout = 3 * time.Minute

// Stored returns the records of this shard that can be read, to deliver what an earlier process left owed.
func (s *Service) Stored(ctx context.Context) ([]*history.Record, error) {
	records, err := s.everyRecord(ctx)
	return slices.DeleteFunc(records, func(record *history.Record) bool { return !s.options.Shard.Owns(record.Stack) }), err
}

// everyRecord returns those that can be read, whichever shard they are of.
func (s *Service) everyRecord(ctx context.Context) ([]*history.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	keys, err := s.archive.Keys(ctx)
	if err != nil {
		return nil, err
	}
	records, errs := inParallel(keys, func(key string) (*history.Record, error) { return s.archive.ReadKey(ctx, key) })
	return slices.DeleteFunc(records, func(record *history.Record) bool { return record == nil || record.MovedTo != "" }), summarize(errs)
}

// Due returns the stacks whose records have something for a destination.
func Due(destination *notify.Destination, records []*history.Record) []string {
	var stacks []string
	for _, record := range records {
		if due := record.Due(&destination.Route); len(due.Events)+len(due.Firing) > 0 {
			stacks = append(stacks, record.Stack)
		}
	}
	return stacks
}

// DeliverAll delivers to every destination at once, so that a dead one delays no other.
func (s *Service) DeliverAll(ctx context.Context, records []*history.Record) error {
	errs := make([]error, len(s.Destinations))
	var group sync.WaitGroup
	for i, destination := range s.Destinations {
		group.Go(func() {
			if _, err := s.Deliver(ctx, destination, Due(destination, records)); err != nil {
				errs[i] = fmt.Errorf("alerts for %s are still owed: %w", destination.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// Deliver sends a destination what the stacks' records owe it, and returns the events that it accepted.
// An event leaves its record only after it was accepted, so a crash may repeat it and cannot lose it.
func (s *Service) Deliver(ctx context.Context, destination *notify.Destination, stacks []string) (sent []history.Event, err error) {
	if len(stacks) == 0 {
		return nil, nil
	}
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	unlock, err := s.archive.Store.Lock(waiting, "delivery."+history.Digest(destination.Route.Destination))
	if err != nil {
		return nil, fmt.Errorf("taking its delivery lock in the store: %w", err)
	}
	defer unlock()

	// Whoever held the lock may have sent some of it, so the records are read again.
	began := time.Now()
	records, readErrs := inParallel(stacks, func(stack string) (*history.Record, error) { return s.archive.View(ctx, stack) })
	cost := time.Since(began)
	var delivery history.Delivery
	owners := map[string]string{}
	for _, record := range slices.DeleteFunc(records, func(record *history.Record) bool { return record == nil }) {
		due := record.Due(&destination.Route)
		delivery.Events, delivery.Firing = append(delivery.Events, due.Events...), append(delivery.Firing, due.Firing...)
		for i := range due.Events {
			owners[due.Events[i].ID] = record.Stack
		}
	}
	// Recording rewrites whole records, so it is done only as often as keeps its share of the time small.
	const workPerRecording = 20
	settled, lastSettled := 0, time.Now()
	settle := func() error {
		began := time.Now()
		err := s.settle(ctx, destination, sent[settled:], owners)
		settled, cost, lastSettled = len(sent), time.Since(began), time.Now()
		return err
	}
	err = destination.Send(ctx, delivery, func(accepted []history.Event) error {
		if sent = append(sent, accepted...); time.Since(lastSettled) < workPerRecording*cost {
			return nil
		}
		return settle()
	})
	return sent, errors.Join(err, settle(), summarize(readErrs))
}
