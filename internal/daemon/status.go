package daemon

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/statuspage"
)

const maxSamples = 300

// status is what the page and the metrics show. What it has handed out is replaced, never changed.
type status struct {
	mu       sync.Mutex
	last     statuspage.Snapshot
	schedule config.Schedule
	problems map[string]string // by topic
	// records holds the latest of each stack, with only what the page shows.
	records map[string]*history.Record
}

func (s *status) snapshot() statuspage.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := s.last
	snapshot.Problems = slices.Sorted(maps.Values(s.problems))
	snapshot.Stacks = slices.Clone(snapshot.Stacks)
	for i, stack := range snapshot.Stacks {
		// One run may be in progress or have met an apply, so it is stale when a second is due.
		snapshot.Stacks[i].Stale = stack.LastComplete.IsZero() || s.schedule.Next(s.schedule.Next(stack.LastComplete.Local())).Before(time.Now())
	}
	return snapshot
}

func (s *status) setNextAudit(next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last.NextAudit = next
}

// setProblem shows an error under a topic, until a nil one clears it.
func (s *status) setProblem(topic, summary string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.problems == nil {
		s.problems = map[string]string{}
	}
	if delete(s.problems, topic); err != nil {
		s.problems[topic] = summary + ": " + err.Error()
	}
}

func (s *status) noteEvent() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last.LastEvent = time.Now()
}

func (s *status) restoreHistory(samples []history.Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last.History = samples
}

// setResult shows an audit of every stack, and returns the report that it replaces.
func (s *status) setResult(result *alerting.Result, schedule config.Schedule) *auditor.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous, known := s.last.Report, s.records
	s.records = map[string]*history.Record{}
	for _, record := range result.Records {
		s.records[record.Stack] = later(known[record.Stack], record)
	}
	s.last.AuditedAt, s.schedule = time.Now(), schedule
	s.last.Show(result.Report, s.records)
	s.last.History = append(slices.Clone(s.last.History[max(0, len(s.last.History)-maxSamples+1):]), s.last.Sample())
	return previous
}

// update is setResult for an audit of only a part.
func (s *status) update(result *alerting.Result) *auditor.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.last.Report
	if previous == nil {
		return nil
	}
	for _, record := range result.Records {
		s.records[record.Stack] = later(s.records[record.Stack], record)
	}
	s.last.Show(previous.Update(result.Report), s.records)
	return previous
}

func later(known, written *history.Record) *history.Record {
	if known != nil && known.Sequence > written.Sequence && known.Observed.After(written.Observed) {
		return known
	}
	shown := *written
	shown.Ledgers, shown.Memory, shown.Trail = nil, nil, nil
	return &shown
}
