package daemon

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/alerting/notify"
)

// The stacks that alerts about the daemon itself name.
const (
	alarmStack        = "(driftaudit)"
	subscriptionStack = "(driftaudit events)"
)

// alarm alerts when something keeps failing as a whole. Its record is in memory, since the store may be the cause.
type alarm struct {
	mu     sync.Mutex
	record history.Record
}

func (d *Daemon) observeSubscription(s *setup, failure error) {
	d.subscriptionAlarm.observe(s, failure)
	d.dispatch(nil)
}

func (a *alarm) observe(s *setup, failure error) {
	run := &history.Run{ID: rand.Text(), Time: time.Now().UTC(), UncheckedAfter: s.config.UncheckedAfter}
	for _, destination := range s.alerts.Destinations {
		route := destination.Route
		route.Covers, route.For, route.KeepFiringFor = func(*auditor.Finding) bool { return true }, 0, 0
		run.Routes = append(run.Routes, route)
	}
	seen := &history.Observation{}
	if failure != nil {
		seen.Unchecked = []auditor.Unchecked{{Reason: failure.Error()}}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	_, _ = a.record.Observe(run, seen, &a.record) // it fails only for a record that is shared
}

func (a *alarm) deliver(ctx context.Context, destination *notify.Destination) error {
	a.mu.Lock()
	due := a.record.Due(&destination.Route)
	due.Events = slices.Clone(due.Events)
	a.mu.Unlock()
	return destination.Send(ctx, due, func(accepted []history.Event) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.record.Delivered(destination.Route.Destination, history.IDs(accepted))
		return nil
	})
}
