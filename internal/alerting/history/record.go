// Package history remembers each stack's findings, decides which alerts they call for,
// and holds those alerts until they are delivered.
package history

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/store"
)

// formatVersion must rise with any change that an older program would lose by rewriting a record.
// Version 2 only adds keys, so a record of version 1 is one that has none of them.
const formatVersion = 2

// AcrossStacks names the record of what belongs to no single stack.
const AcrossStacks = ""

// OwnerOf names the record that holds a finding.
func OwnerOf(f *auditor.Finding) string {
	if f.AcrossStacks {
		return AcrossStacks
	}
	return f.Stack
}

// Record is one stack's object in the store.
type Record struct {
	Version int    `json:"version"`
	Stack   string `json:"stack"`
	// Run identifies the last run that was recorded, and Observed is its time, which goes back only to undo a wrong clock.
	Run      string    `json:"run"`
	Observed time.Time `json:"observed"`
	// Sequence counts the runs. It orders them where clocks cannot.
	Sequence uint64 `json:"sequence,omitempty"`
	// Retired is when the stack was found to have left the configuration, if it has.
	Retired time.Time `json:"retired,omitzero"`

	LastComplete  time.Time       `json:"last_complete,omitzero"`
	UncheckedRuns int             `json:"unchecked_runs,omitempty"`
	Memory        json.RawMessage `json:"memory,omitempty"`
	Trail         json.RawMessage `json:"trail,omitempty"`

	// Lineage is the digest of its state's lineage. FirstName is set once the stack has been renamed, and MovedTo while that is under way.
	Lineage   string `json:"lineage,omitempty"`
	FirstName string `json:"first_name,omitempty"`
	MovedTo   string `json:"moved_to,omitempty"`

	Open     map[string]Open       `json:"open,omitempty"`     // by finding id
	Accepted map[string]Acceptance `json:"accepted,omitempty"` // by finding id
	Closed   []Closed              `json:"closed,omitempty"`   // the latest few, oldest first
	// Forgotten is the time of the latest that Closed had no room for.
	Forgotten time.Time          `json:"forgotten,omitzero"`
	Ledgers   map[string]*Ledger `json:"ledgers,omitempty"` // by destination id

	stored store.Version
}

// Open is a finding that no run has closed.
type Open struct {
	Finding     auditor.Finding `json:"finding"`
	Fingerprint string          `json:"fingerprint"`
	Since       time.Time       `json:"since"`
	// Seen and Sequence are those of the last run that reported it.
	Seen     time.Time `json:"seen,omitzero"`
	Sequence uint64    `json:"sequence,omitempty"`
	// Steps are its first sighting and the latest things that happened to it, oldest first.
	Steps []Step `json:"steps,omitempty"`
}

func (o Open) forAuditor() auditor.OpenFinding {
	o.Finding.Fingerprint = o.Fingerprint
	return auditor.OpenFinding{Finding: o.Finding, Since: o.Since}
}

// History returns what an audit of the stack builds on.
func (r *Record) History() *auditor.History {
	history := &auditor.History{Trail: r.Trail, FirstName: r.FirstName}
	for _, id := range sortedKeys(r.Open) {
		history.Open = append(history.Open, r.Open[id].forAuditor())
	}
	return history
}

// Closed is a finding that has ended.
type Closed struct {
	Finding  auditor.Finding `json:"finding"`
	Reason   Reason          `json:"reason"`
	Time     time.Time       `json:"time"`
	Sequence uint64          `json:"sequence,omitempty"`
}

// Ledger is one destination's account of one stack.
type Ledger struct {
	// Configured is when a run last had this destination.
	Configured time.Time `json:"configured"`
	// Told holds, by finding id, what the destination will believe once nothing is owed.
	Told map[string]Told `json:"told,omitempty"`
	// Owed are the events that it has not been seen to accept, oldest first.
	Owed []Event `json:"owed,omitempty"`

	// Pending holds since when each finding has been waiting out Route.For.
	Pending map[string]time.Time `json:"pending,omitempty"`
	// Lingering holds the findings in Told that have ended, and are waiting out KeepFiringFor.
	Lingering     map[string]Lingering `json:"lingering,omitempty"`
	KeepFiringFor time.Duration        `json:"keep_firing_for,omitempty"`
}

// Lingering is an end that the destination has not been told of.
type Lingering struct {
	Open   Open      `json:"open"`
	Reason Reason    `json:"reason"`
	Time   time.Time `json:"time"`
}

// Told is the last firing event for a finding.
type Told struct {
	Labels
	Fingerprint string    `json:"fingerprint"`
	Time        time.Time `json:"time"`
}

// Delivery is what a destination is due.
type Delivery struct {
	Events []Event
	// Firing is given only to a Route.Mirror: every finding that is on there once the events are delivered.
	Firing []Open
}

// Due returns what waits for a destination.
func (r *Record) Due(route *Route) Delivery {
	ledger := r.Ledgers[route.Destination]
	if ledger == nil || r.MovedTo != "" {
		return Delivery{}
	}
	due := Delivery{Events: ledger.Owed}
	if route.Mirror {
		for _, id := range sortedKeys(ledger.Told) {
			// The labels lag where the last run did not have this destination.
			open, told := r.Open[id], ledger.Told[id]
			if lingering, ended := ledger.Lingering[id]; ended {
				open = lingering.Open
			}
			open.Finding.Stack, open.Finding.Kind, open.Finding.Severity = told.Stack, told.Kind, told.Severity
			due.Firing = append(due.Firing, open)
		}
	}
	return due
}

// Delivered settles the events whose ids are given, and reports whether any was owed.
func (r *Record) Delivered(destination string, ids map[string]bool) bool {
	ledger := r.Ledgers[destination]
	if ledger == nil {
		return false
	}
	before := len(ledger.Owed)
	ledger.Owed = slices.DeleteFunc(ledger.Owed, func(event Event) bool { return ids[event.ID] })
	return len(ledger.Owed) < before
}

// spent reports whether the record has nothing left to do.
func (r *Record) spent() bool {
	if r.MovedTo != "" {
		return false
	}
	for _, ledger := range r.Ledgers {
		if len(ledger.Owed) > 0 {
			return false
		}
	}
	// The stack may be new, and known so far only to a pipeline whose configuration is ahead.
	return !r.Retired.IsZero() && (r.Memory == nil && len(r.Accepted) == 0 || r.Observed.Sub(r.Retired) > keepUnconfiguredFor)
}
