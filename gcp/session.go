package gcp

import (
	"context"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/gcp/internal/auditlog"
	"github.com/driftaudit/driftaudit/gcp/internal/reach"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// session implements contract.Session.
type session struct {
	tables  tables
	answers *read.Answers
}

func (s *session) Try(work func(contract.Reader)) bool {
	return s.answers.Try(func(view *read.Session) { work(reader{s.tables, view}) })
}

func (s *session) Fetch(ctx context.Context) { s.answers.Fetch(ctx) }

func (s *session) Close() { s.tables.host.Close() }

func (s *session) LastChanges(ctx context.Context, targets []contract.Target) (map[contract.Target]contract.ChangedBy, []error) {
	return auditlog.LastChanges(ctx, s.answers.Client, targets)
}

// reader implements contract.Reader.
type reader struct {
	tables tables
	view   *read.Session
}

func (r reader) Identify(resourceType string, values value.Value) (contract.Identity, error) {
	return r.tables.find(resourceType).Identify(r.view, values)
}

func (r reader) Inspect(resourceType string, id contract.Identity, subject *fields.Subject, visitor fields.Visitor) (contract.Inspection, error) {
	return r.tables.find(resourceType).Inspect(r.view, id, subject, visitor)
}

func (r reader) Remains(resourceType string, id contract.Identity, values value.Value) (bool, []contract.Grant, error) {
	return r.tables.find(resourceType).Remains(r.view, id, values)
}

func (r reader) Diagnose(c *contract.Case, subject *fields.Subject) (*contract.Cause, *contract.Fix) {
	return r.tables.find(c.Object.Type).Diagnose(r.view, resource.Trouble{Case: c, Subject: subject})
}

func (r reader) Unmanaged(near []string, managed func(key string) bool) ([]contract.Stray, []error) {
	found := &resource.Sweep{Session: r.view, Near: near, Managed: managed}
	for _, name := range slices.Sorted(maps.Keys(everyTable())) {
		if table := r.tables.find(name); table != nil && table.Unmanaged != nil {
			table.Unmanaged(found)
		}
	}
	return found.Strays, found.Failures
}

func (r reader) Effects(cases []*contract.Case, near []string, secret map[string]bool) []*contract.GradedEffect {
	return reach.Effects(r.view, cases, near, secret)
}
