// Package statuspage serves the daemon's last report, as a page and as JSON.
package statuspage

import (
	"time"

	"github.com/driftaudit/driftaudit/auditor"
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
	History   []Sample          `json:"history,omitempty"`  // oldest first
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

// Sample counts what one run left open.
type Sample struct {
	Time      time.Time                `json:"time"`
	Findings  map[auditor.Severity]int `json:"findings"`
	Unchecked int                      `json:"unchecked"`
}
