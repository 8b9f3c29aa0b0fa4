package gcp

import (
	"context"
	"sync"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// session implements contract.Session.
type session struct {
	clients     *clients
	concurrency int
	shelves     sync.Map // of fetcher, by collection
}

type fetcher interface {
	fetch(context.Context, *session, *sync.WaitGroup)
}

func newSession(clients *clients, concurrency int) *session {
	return &session{clients: clients, concurrency: concurrency}
}

func (s *session) Fetch(ctx context.Context) {
	var tasks sync.WaitGroup
	for _, shelf := range s.shelves.Range {
		shelf.(fetcher).fetch(ctx, s, &tasks)
	}
	tasks.Wait()
}

func (s *session) Identify(resourceType string, values value.Value) (contract.Identity, error) {
	return types()[resourceType].identifyIn(s, values)
}

func (s *session) Expect(resourceType string, id contract.Identity, values value.Value) {
	_, _, _ = s.Remains(resourceType, id, values) // asking is what notes the reads
}

func (s *session) Inspect(resourceType string, id contract.Identity, subject *fields.Subject, visitor fields.Visitor) (contract.Inspection, error) {
	return guarded(func() (contract.Inspection, error) { return types()[resourceType].inspect(s, id, subject, visitor) })
}

func (s *session) Remains(resourceType string, id contract.Identity, values value.Value) (remains bool, held []contract.Grant, err error) {
	remains, err = guarded(func() (bool, error) {
		remains, held, err = types()[resourceType].remainsIn(s, id, values)
		return remains, err
	})
	return remains, held, err
}
