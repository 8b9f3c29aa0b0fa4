package history

import (
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

const (
	// keepUnconfiguredFor is how long a destination's ledger or a stack's stored intent waits for it to come back.
	keepUnconfiguredFor = 30 * 24 * time.Hour
	// maxOwedPerFinding bounds what a flapping finding piles up for a dead destination.
	maxOwedPerFinding = 20
)

// Route says what one destination wants to hear.
type Route struct {
	Destination string // its id
	MinSeverity auditor.Severity
	Covers      func(stack string) bool
	Remind      time.Duration
	// Mirror marks a destination that keeps its own list of open alerts, by their labels.
	// It is told of every change of label, and needs no reminders.
	Mirror bool
}

// alert queues whatever brings each destination up to date with the open findings.
func (r *Record) alert(routes []Route) {
	if r.Ledgers == nil {
		r.Ledgers = map[string]*Ledger{}
	}
	ids := sortedKeys(r.Open)
	for _, route := range routes {
		ledger := r.Ledgers[route.Destination]
		if ledger == nil {
			ledger = &Ledger{}
			r.Ledgers[route.Destination] = ledger
		}
		ledger.Configured = r.Observed
		waiting := map[string]bool{}
		for i := range ledger.Owed {
			waiting[ledger.Owed[i].Finding.ID] = true
		}
		for _, id := range ids {
			if status, reason := route.decide(r.Open[id], ledger.Told[id], r.Observed); status != "" && (reason != Reminder || !waiting[id]) {
				r.queue(route.Destination, r.Open[id], status, reason)
			}
		}
	}
	r.tidyLedgers()
}

func (r *Record) tidyLedgers() {
	for destination, ledger := range r.Ledgers {
		if r.Observed.Sub(ledger.Configured) > keepUnconfiguredFor {
			delete(r.Ledgers, destination)
		}
		ledger.thin()
	}
}

// decide returns the event that an open finding calls for, if any. Told is zero if it is not firing there.
func (route *Route) decide(open Open, told Told, now time.Time) (Status, Reason) {
	labels := LabelsOf(&open.Finding)
	severe, covered := labels.Severity.Rank() >= route.MinSeverity.Rank(), route.Covers(labels.Stack)
	switch firing := !told.Time.IsZero(); {
	case !firing && severe && covered:
		return Firing, New
	case !firing:
		return "", ""
	case !severe:
		return Resolved, BelowMinSeverity
	case !covered:
		return Resolved, Rerouted
	case labels.Severity.Rank() > told.Severity.Rank():
		return Firing, Worse
	case open.Fingerprint != told.Fingerprint, route.Mirror && labels != told.Labels:
		return Firing, Changed
	case !route.Mirror && now.Sub(told.Time) >= route.Remind:
		return Firing, Reminder
	default:
		return "", ""
	}
}

func (r *Record) queue(destination string, open Open, status Status, reason Reason) {
	ledger, id := r.Ledgers[destination], open.Finding.ID
	ledger.Owed = append(ledger.Owed, Event{
		ID: Digest(r.Run, r.Stack, destination, id, string(status), r.Observed.String()), Status: status, Reason: reason,
		Time: r.Observed, Since: open.Since, Finding: open.Finding, Previous: ledger.Told[id].Labels,
	})
	if status == Resolved {
		delete(ledger.Told, id)
		return
	}
	if ledger.Told == nil {
		ledger.Told = map[string]Told{}
	}
	ledger.Told[id] = Told{Labels: LabelsOf(&open.Finding), Fingerprint: open.Fingerprint, Time: r.Observed}
}

// thin drops, of a finding with too many events, those between the first and the latest.
func (l *Ledger) thin() {
	total, passed := map[string]int{}, map[string]int{}
	for i := range l.Owed {
		total[l.Owed[i].Finding.ID]++
	}
	l.Owed = slices.DeleteFunc(l.Owed, func(event Event) bool {
		id := event.Finding.ID
		passed[id]++
		return passed[id] > 1 && total[id]-passed[id] >= maxOwedPerFinding-1
	})
}
