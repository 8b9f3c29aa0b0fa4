package daemon

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/driftaudit/driftaudit/internal/alerting"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/alerting/notify"
	"github.com/driftaudit/driftaudit/internal/lib/retry"
)

// After a passing failure a sender tries again without waiting for the next audit, ever more slowly.
const (
	firstRedelivery = 5 * time.Second
	lastRedelivery  = 5 * time.Minute
)

// sender delivers to one destination, apart from the audits, so that a dead one delays nothing else.
type sender struct {
	destination *notify.Destination
	// due holds the latest list of stacks that have something for it.
	due chan []string
}

func (d *Daemon) startSenders(ctx context.Context, s *setup) {
	ctx, s.stop = context.WithCancel(ctx)
	for _, destination := range s.alerts.Destinations {
		c := &sender{destination, make(chan []string, 1)}
		s.senders = append(s.senders, c)
		d.metrics.deliveryFailures.WithLabelValues(destination.Name) // at 0, so that the first failure is an increase
		d.workers.Go(func() { d.carry(ctx, s.alerts, c) })
	}
}

// dispatch never blocks, as long as one goroutine calls it.
func (s *setup) dispatch(records []*history.Record) {
	for _, c := range s.senders {
		select {
		case <-c.due:
		default:
		}
		c.due <- alerting.Due(c.destination, records)
	}
}

func (d *Daemon) carry(ctx context.Context, alerts *alerting.Service, c *sender) {
	log := d.log.With(zap.String("destination", c.destination.Name))
	var stacks []string
	var again <-chan time.Time
	for pauses := retry.Pauses(firstRedelivery, lastRedelivery); ; {
		select {
		case <-ctx.Done():
			return
		case stacks = <-c.due:
		case <-again:
		}
		err := survive(func() error {
			sent, err := alerts.Deliver(ctx, c.destination, stacks)
			if sent > 0 {
				log.Info("delivered", zap.Int("events", sent))
			}
			return errors.Join(err, d.alarm.deliver(ctx, c.destination))
		})
		if ctx.Err() != nil {
			return
		}
		d.status.setProblem(deliveryProblem(c.destination), "Alerts for "+c.destination.Name+" are still owed", err)
		if again = nil; err == nil {
			pauses.Reset()
			continue
		}
		d.metrics.deliveryFailures.WithLabelValues(c.destination.Name).Inc()
		log.Error("the delivery failed, and its alerts are still owed", zap.Error(err))
		if refusal, refused := errors.AsType[*notify.Refusal](err); !refused || !refusal.Permanent() {
			again = time.After(pauses.NextBackOff())
		}
	}
}

func deliveryProblem(destination *notify.Destination) string {
	return "delivery to " + destination.Name
}
