package history

import (
	"cmp"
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
	Covers      func(*auditor.Finding) bool
	Remind      time.Duration
	// For and KeepFiringFor are as in Prometheus.
	For, KeepFiringFor time.Duration
	// Mirror marks a destination that keeps its own list of open alerts, by their labels.
	// It is told of every change of label, and needs no reminders.
	Mirror bool
}

func (r *Record) openLedgers(routes []Route) {
	if r.Ledgers == nil {
		r.Ledgers = map[string]*Ledger{}
	}
	for _, route := range routes {
		ledger := cmp.Or(r.Ledgers[route.Destination], &Ledger{})
		ledger.Configured, ledger.KeepFiringFor, r.Ledgers[route.Destination] = r.Observed, route.KeepFiringFor, ledger
	}
}

// alert queues whatever brings each destination up to date with the open findings.
func (r *Record) alert(routes []Route, held bool) {
	ids := sortedKeys(r.Open)
	for _, route := range routes {
		ledger := r.Ledgers[route.Destination]
		waiting := map[string]bool{}
		for i := range ledger.Owed {
			waiting[ledger.Owed[i].Finding.ID] = true
		}
		for _, id := range ids {
			open := r.Open[id]
			status, reason := route.decide(open, ledger.Told[id], r.Observed)
			if status != Resolved {
				delete(ledger.Lingering, id)
			}
			switch ripe := ledger.ripen(&open, reason == New, route.For); {
			case status == Resolved:
				r.resolve(route.Destination, open, reason)
			case status == "", reason == Reminder && waiting[id], reason == New && (held || !ripe):
			default:
				r.queue(route.Destination, open, status, reason)
			}
		}
		for _, id := range sortedKeys(ledger.Lingering) {
			if ended := ledger.Lingering[id]; r.Observed.Sub(ended.Time) >= route.KeepFiringFor {
				r.queue(route.Destination, ended.Open, Resolved, ended.Reason)
			}
		}
	}
	r.tidyLedgers()
}

// ripen reports whether a finding that calls for a first alert has been seen for long enough.
func (l *Ledger) ripen(open *Open, calls bool, wait time.Duration) bool {
	id := open.Finding.ID
	if !calls || wait == 0 {
		delete(l.Pending, id)
		return calls
	}
	if l.Pending == nil {
		l.Pending = map[string]time.Time{}
	}
	l.Pending[id] = cmp.Or(l.Pending[id], open.Seen)
	return open.Seen.Sub(l.Pending[id]) >= wait
}

// resolve lets only the ends linger that could be a flap, and not those that someone decided on.
func (r *Record) resolve(destination string, open Open, reason Reason) {
	ledger := r.Ledgers[destination]
	switch _, lingers := ledger.Lingering[open.Finding.ID]; {
	case ledger.KeepFiringFor == 0 || reason != Cleared && reason != BelowMinSeverity:
		r.queue(destination, open, Resolved, reason)
	case ledger.Lingering == nil:
		ledger.Lingering = map[string]Lingering{open.Finding.ID: {open, reason, r.Observed}}
	case !lingers:
		ledger.Lingering[open.Finding.ID] = Lingering{open, reason, r.Observed}
	}
}

// NextDue is when a run could first end one of a route's waits, or zero.
func (r *Record) NextDue(route *Route) (first time.Time) {
	consider := func(due time.Time) {
		if due.After(r.Observed) && (first.IsZero() || due.Before(first)) {
			first = due
		}
	}
	if ledger := r.Ledgers[route.Destination]; ledger != nil {
		for _, since := range ledger.Pending {
			consider(since.Add(route.For))
		}
		for _, ended := range ledger.Lingering {
			consider(ended.Time.Add(route.KeepFiringFor))
		}
	}
	return first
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
	severe, covered := labels.Severity.Rank() >= route.MinSeverity.Rank(), route.Covers(&open.Finding)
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
	if delete(ledger.Pending, id); status == Resolved {
		delete(ledger.Told, id)
		delete(ledger.Lingering, id)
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
