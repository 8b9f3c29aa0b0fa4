package daemon

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/driftaudit/driftaudit/internal/alerting"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/alerting/notify"
)

// After a passing failure a courier tries again without waiting for the next audit, ever more slowly.
const (
	firstRedelivery = 5 * time.Second
	lastRedelivery  = 5 * time.Minute
)

// courier delivers to one destination, apart from the audits, so that a dead one delays nothing else.
type courier struct {
	destination *notify.Destination
	// due holds the latest list of stacks that have something for it.
	due chan []string
}

func (d *Daemon) startCouriers(ctx context.Context, s *setup) {
	ctx, s.stop = context.WithCancel(ctx)
	for _, destination := range s.watcher.Destinations {
		c := &courier{destination, make(chan []string, 1)}
		s.couriers = append(s.couriers, c)
		d.metrics.deliveryFailures.WithLabelValues(destination.Name) // at 0, so that the first failure is an increase
		d.workers.Go(func() { d.carry(ctx, s.watcher, c) })
	}
}

// dispatch never blocks, as long as one goroutine calls it.
func (s *setup) dispatch(records []*history.Record) {
	for _, c := range s.couriers {
		select {
		case <-c.due:
		default:
		}
		c.due <- alerting.Due(c.destination, records)
	}
}

func (d *Daemon) carry(ctx context.Context, watcher *alerting.Watcher, c *courier) {
	log := d.log.With(zap.String("destination", c.destination.Name))
	var stacks []string
	var again <-chan time.Time
	for pause := firstRedelivery; ; {
		select {
		case <-ctx.Done():
			return
		case stacks = <-c.due:
		case <-again:
		}
		err := d.survive(func() error {
			sent, err := watcher.Deliver(ctx, c.destination, stacks)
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
			pause = firstRedelivery
			continue
		}
		d.metrics.deliveryFailures.WithLabelValues(c.destination.Name).Inc()
		log.Error("the delivery failed, and its alerts are still owed", zap.Error(err))
		if refusal, refused := errors.AsType[*notify.Refusal](err); !refused || !refusal.Permanent() {
			again, pause = time.After(pause), min(2*pause, lastRedelivery)
		}
	}
}

func deliveryProblem(destination *notify.Destination) string {
	return "delivery to " + destination.Name
}
