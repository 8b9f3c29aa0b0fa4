package daemon

import (
	"cmp"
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

const (
	maxSamples  = 300
	maxResolved = 50
)

// status is what the page and the metrics show. What it has handed out is replaced, never changed.
type status struct {
	mu       sync.Mutex
	last     statuspage.Snapshot
	schedule config.Schedule
	problems map[string]string // by topic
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

// setResult shows an audit, and returns the report that it replaces.
func (s *status) setResult(result *alerting.Result, schedule config.Schedule) *auditor.Report {
	next := describe(result)
	sample := statuspage.Sample{Time: next.AuditedAt, Findings: map[auditor.Severity]int{}, Unchecked: len(result.Report.Unchecked)}
	for _, finding := range openFindings(&next) {
		sample.Findings[finding.Severity]++
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.last
	next.NextAudit = previous.NextAudit
	next.History = append(slices.Clone(previous.History[max(0, len(previous.History)-maxSamples+1):]), sample)
	s.last, s.schedule = next, schedule
	return previous.Report
}

func openFindings(snapshot *statuspage.Snapshot) []auditor.Finding {
	return slices.Concat(snapshot.Report.Findings, snapshot.Undecided)
}

func describe(result *alerting.Result) statuspage.Snapshot {
	snapshot := statuspage.Snapshot{Report: result.Report, AuditedAt: time.Now(), FirstSeen: map[string]time.Time{}}
	reported := map[string]bool{}
	for i := range result.Report.Findings {
		reported[result.Report.Findings[i].ID] = true
	}
	lastComplete := map[string]time.Time{}
	for _, record := range result.Records {
		lastComplete[record.Stack] = record.LastComplete
		for id, open := range record.Open {
			if snapshot.FirstSeen[id] = open.Since; !reported[id] && open.Finding.Kind != history.Unchecked {
				snapshot.Undecided = append(snapshot.Undecided, open.Finding)
			}
		}
		for _, closed := range record.Closed {
			outcome := auditor.Outcome(closed.Reason)
			if closed.Reason == history.StackRemoved {
				outcome = auditor.Removed
			}
			snapshot.Resolved = append(snapshot.Resolved, statuspage.Resolved{Finding: closed.Finding, Time: closed.Time, Outcome: outcome})
		}
	}
	for _, stack := range result.Report.Stacks {
		snapshot.Stacks = append(snapshot.Stacks, statuspage.Freshness{Name: stack.Name, LastComplete: lastComplete[stack.Name]})
	}
	slices.SortFunc(snapshot.Undecided, func(a, b auditor.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.Address, b.Address), cmp.Compare(a.ID, b.ID))
	})
	slices.SortStableFunc(snapshot.Resolved, func(a, b statuspage.Resolved) int { return b.Time.Compare(a.Time) })
	snapshot.Resolved = slices.Clone(snapshot.Resolved[:min(len(snapshot.Resolved), maxResolved)])
	return snapshot
}
