// Package notify writes alerts as Slack, webhooks and Alertmanager take them, and sends them.
package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/lib/safeurl"
)

// Destination is one configured receiver of alerts. It makes one Send at a time.
type Destination struct {
	// Name is for logs and metrics, and holds nothing of the URL.
	Name  string
	Route history.Route

	compose func(history.Delivery) ([]message, error)
	poster  *poster
}

// message is one request, and the events that it settles.
type message struct {
	body   []byte
	events []history.Event
	// header, if set, adds to the headers of each attempt.
	header func(http.Header) error
}

// Destinations returns those of a configuration, in its order.
func Destinations(cfg *config.Config) ([]*Destination, error) {
	var destinations []*Destination
	for i := range cfg.Alerts {
		alert := &cfg.Alerts[i]
		service, _ := alert.Target()
		name := cmp.Or(alert.Name, string(service))
		if slices.ContainsFunc(destinations, func(other *Destination) bool { return other.Name == name }) {
			name += "-" + strconv.Itoa(i+1)
		}
		destination, err := newDestination(name, alert, cfg.Schedule)
		if err != nil {
			return nil, fmt.Errorf("the destination %s: %w", name, err)
		}
		destinations = append(destinations, destination)
	}
	return destinations, nil
}

func newDestination(name string, alert *config.Alert, schedule config.Schedule) (*Destination, error) {
	service, address := alert.Target()
	url, err := safeurl.Parse(string(address))
	if err != nil {
		return nil, err
	}
	d := &Destination{Name: name, Route: history.Route{
		Destination: alert.ID(), MinSeverity: alert.MinSeverity, Remind: time.Duration(alert.Remind),
		Covers: func(stack string) bool { return len(alert.Stacks) == 0 || alert.Stacks.Match(stack) },
	}}
	switch service {
	case config.Slack:
		d.compose = composeSlack
	case config.Alertmanager:
		d.compose, d.Route.Mirror, url = alertmanager{schedule}.compose, true, alertsURL(url)
	case config.Webhook:
		var hook webhook
		if alert.Secret != "" {
			key, err := alert.Secret.SigningKey()
			if err == nil {
				hook.signer, err = standardwebhooks.NewWebhookRaw(key)
			}
			if err != nil {
				return nil, err
			}
		}
		d.compose = hook.compose
	}
	d.poster = newPoster(url)
	return d, nil
}

// Send delivers in order, and calls accepted with the events of each request that succeeds.
// It stops at the first failure, so that no event overtakes another. Its errors hold no URL.
func (d *Destination) Send(ctx context.Context, delivery history.Delivery, accepted func([]history.Event) error) error {
	delivery.Events = slices.Clone(delivery.Events)
	slices.SortStableFunc(delivery.Events, func(a, b history.Event) int { return cmp.Or(a.Time.Compare(b.Time), worstFirst(a, b)) })
	messages, err := d.compose(delivery)
	if err != nil {
		return err
	}
	for _, message := range messages {
		if err := d.poster.post(ctx, message); err != nil {
			return err
		}
		if err := accepted(message.events); err != nil {
			return err
		}
	}
	return nil
}

// SendTest sends one alert that is plainly a test, at the least severity that the destination hears of.
func (d *Destination) SendTest(ctx context.Context) error {
	now := time.Now().UTC()
	event := history.Event{
		ID: history.Digest(rand.Text()), Status: history.Firing, Reason: history.Test, Time: now, Since: now,
		Finding: auditor.Finding{
			ID: "test", Kind: "test", Severity: d.Route.MinSeverity, Confidence: auditor.Confirmed,
			Message: "This is a test alert from driftaudit. Nothing needs to be done.",
		},
	}
	return d.Send(ctx, history.Delivery{Events: []history.Event{event}}, func([]history.Event) error { return nil })
}

func worstFirst(a, b history.Event) int {
	return cmp.Or(
		b.Finding.Severity.Rank()-a.Finding.Severity.Rank(),
		cmp.Compare(a.Finding.Stack, b.Finding.Stack),
		cmp.Compare(a.Finding.Address, b.Finding.Address),
		cmp.Compare(a.Finding.Field, b.Finding.Field),
	)
}
