// Package statuspage serves the daemon's last report, as a page and as JSON.
package statuspage

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
)

// Snapshot is everything that the page shows. Nothing in it may change once it is handed over.
type Snapshot struct {
	// Report is nil until the first audit ends.
	Report    *auditor.Report `json:"-"`
	AuditedAt time.Time       `json:"audited_at,omitzero"`
	NextAudit time.Time       `json:"next_audit,omitzero"`
	// Problems are the daemon's own: a failed run, delivery or store write. They hold no secret.
	Problems []string `json:"problems,omitempty"`

	Stacks    []Freshness          `json:"stacks,omitempty"`
	FirstSeen map[string]time.Time `json:"first_seen,omitempty"` // by finding id
	// Undecided are findings of earlier runs that are not in Report, and that no run has cleared.
	Undecided []auditor.Finding `json:"undecided,omitempty"`
	Resolved  []Resolved        `json:"resolved,omitempty"` // newest first
	History   []history.Sample  `json:"history,omitempty"`  // oldest first

	// ResolvedCut says that more were resolved than Resolved holds.
	ResolvedCut bool `json:"resolved_cut,omitempty"`
	// LastSeen and Steps are by finding id. LastSeen has only those in Undecided.
	LastSeen map[string]time.Time      `json:"last_seen,omitempty"`
	Steps    map[string][]history.Step `json:"steps,omitempty"`
	// CanAccept offers the form, which needs POST /accept beside the page.
	CanAccept bool      `json:"-"`
	LastEvent time.Time `json:"last_event,omitzero"`
}

// Freshness says when a stack was last checked in full.
type Freshness struct {
	Name         string    `json:"name"`
	LastComplete time.Time `json:"last_complete,omitzero"` // zero is never
	// Stale is set where that is longer ago than the schedule explains.
	Stale bool `json:"stale"`
}

// Resolved is a finding that has been closed.
type Resolved struct {
	Finding auditor.Finding `json:"finding"`
	Time    time.Time       `json:"time"`
	Outcome auditor.Outcome `json:"outcome"`
}

const maxResolved = 50

// Open lists the findings that are open, whether or not the last audit could see them.
func (s *Snapshot) Open() []auditor.Finding { return slices.Concat(s.Report.Findings, s.Undecided) }

// Sample counts them.
func (s *Snapshot) Sample() history.Sample {
	sample := history.Sample{Time: s.AuditedAt, Findings: map[auditor.Severity]int{}, Unchecked: len(s.Report.Unchecked)}
	for _, finding := range s.Open() {
		sample.Findings[finding.Severity]++
	}
	return sample
}

// Show replaces all that comes from a report and from the stacks' records, which have the last word on what is open.
func (s *Snapshot) Show(report *auditor.Report, records map[string]*history.Record) {
	shown, reported := *report, map[string]bool{}
	shown.Findings = make([]auditor.Finding, 0, len(report.Findings))
	for _, f := range report.Findings {
		record := records[history.OwnerOf(&f)]
		if record == nil {
			shown.Findings = append(shown.Findings, f)
		} else if open, is := record.Open[f.ID]; is {
			f.ChangedBy, reported[f.ID] = cmp.Or(f.ChangedBy, open.Finding.ChangedBy), true
			shown.Findings = append(shown.Findings, f)
		}
	}
	s.Report, s.Stacks, s.Undecided = &shown, nil, nil
	s.FirstSeen, s.LastSeen, s.Steps = map[string]time.Time{}, map[string]time.Time{}, map[string][]history.Step{}
	for _, record := range records {
		for id, open := range record.Open {
			if s.FirstSeen[id], s.Steps[id] = open.Since, open.Steps; !reported[id] && open.Finding.Kind != history.Unchecked {
				s.Undecided, s.LastSeen[id] = append(s.Undecided, open.Finding), cmp.Or(open.Seen, record.LastComplete, open.Since)
			}
		}
	}
	for _, stack := range report.Stacks {
		s.Stacks = append(s.Stacks, Freshness{Name: stack.Name, LastComplete: cmp.Or(records[stack.Name], &history.Record{}).LastComplete})
	}
	slices.SortFunc(s.Undecided, func(a, b auditor.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.Address, b.Address), cmp.Compare(a.ID, b.ID))
	})
	s.showResolved(records)
}

// showResolved gives the last end of each finding that is not open again.
func (s *Snapshot) showResolved(records map[string]*history.Record) {
	s.Resolved, s.ResolvedCut = nil, false
	for _, record := range records {
		listed := map[string]bool{}
		for _, closed := range slices.Backward(record.Closed) {
			id := closed.Finding.ID
			if open, again := record.Open[id]; !listed[id] && (!again || open.Finding.Severity == auditor.Info && closed.Finding.Severity != auditor.Info) {
				listed[id], s.Resolved = true, append(s.Resolved, Resolved{closed.Finding, closed.Time, auditor.Outcome(closed.Reason)})
			}
		}
		s.ResolvedCut = s.ResolvedCut || record.Observed.Sub(record.Forgotten) < history.KeepClosedFor
	}
	slices.SortFunc(s.Resolved, func(a, b Resolved) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Finding.ID, b.Finding.ID))
	})
	s.Resolved, s.ResolvedCut = slices.Clone(s.Resolved[:min(len(s.Resolved), maxResolved)]), s.ResolvedCut || len(s.Resolved) > maxResolved
	for i := range s.Resolved {
		if s.Resolved[i].Outcome == auditor.Outcome(history.StackRemoved) {
			s.Resolved[i].Outcome = auditor.Removed
		}
	}
}
