package history

import (
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

// Acceptance is a finding that someone has accepted, with the one live value that it had.
type Acceptance struct {
	Open
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
	Until  time.Time `json:"until,omitzero"`
}

func (a Acceptance) forAuditor() *auditor.Acceptance {
	return &auditor.Acceptance{OpenFinding: a.Open.forAuditor(), Reason: a.Reason, Until: a.Until}
}

// Acceptances returns them as an audit takes them.
func (r *Record) Acceptances() (all []auditor.Acceptance) {
	for _, id := range sortedKeys(r.Accepted) {
		all = append(all, *r.Accepted[id].forAuditor())
	}
	return all
}

// Accept closes an open finding, or changes the terms of an accepted one. It reports whether the record has either.
// It leaves Run alone, so an audit that is under way is not taken to be out of date.
func (r *Record) Accept(id, reason string, until, now time.Time) bool {
	open, isOpen := r.Open[id]
	if earlier, isAccepted := r.Accepted[id]; isAccepted {
		open = earlier.Open
	} else if !isOpen {
		return false
	}
	r.advance(now)
	if r.Accepted == nil {
		r.Accepted = map[string]Acceptance{}
	}
	r.Accepted[id] = Acceptance{Open: open, Reason: reason, Time: now, Until: until}
	if isOpen {
		open.Finding.IgnoreReason, open.Finding.Accepted, open.Finding.Accept = reason, true, ""
		r.close(open, Accepted)
	}
	return true
}

// Revoke opens an accepted finding again, and reports whether there was one. The next audit alerts on it.
func (r *Record) Revoke(id string) bool {
	acceptance, found := r.Accepted[id]
	if !found {
		return false
	}
	if r.Open == nil {
		r.Open = map[string]Open{}
	}
	r.Open[id] = acceptance.Open
	delete(r.Accepted, id)
	return true
}

// dropSpentAcceptances forgets those whose finding has ended, so that the same edit made again is reported.
func (r *Record) dropSpentAcceptances(run *Run) {
	for id, acceptance := range r.Accepted {
		if _, ended := run.ending(&acceptance.forAuditor().Finding); ended {
			delete(r.Accepted, id)
		}
	}
}
