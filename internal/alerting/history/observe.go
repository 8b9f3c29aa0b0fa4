package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

const (
	keepClosed = 50
	// KeepClosedFor is how long a record lists a finding that has ended.
	KeepClosedFor = 7 * 24 * time.Hour
)

// Run is what one audit's observations have in common.
type Run struct {
	ID     string
	Time   time.Time
	Routes []Route
	// UncheckedAfter is how many runs in a row may leave a stack unchecked before that is an alert.
	UncheckedAfter int
	// Partial marks a run that looked at only some resources, and so cannot say that a stack is checked.
	Partial bool
	// Prompt marks a run that is cheap to repeat, and that is repeated if another overtakes it.
	Prompt bool
	// Outcome says what became of an earlier finding that the run did not report.
	Outcome func(earlier *auditor.Finding) auditor.Outcome
	// IgnoreReasons holds the reason of the rule that accepted each finding, by its id.
	IgnoreReasons map[string]string
}

// Observation is what one run learned about one stack.
type Observation struct {
	Findings      []auditor.Finding
	Unchecked     []auditor.Unchecked
	Memory, Trail []byte
	// Lineage is empty where the state was not read.
	Lineage string
	// Planned marks a run that had the stack's plan, whose evidence no later run will have.
	Planned bool
	// Applying marks a run that met the lock of a running apply, which is no reason for an alert.
	Applying bool
	// Held keeps back new alerts, since an apply seems to be running that has no lock to show for it.
	Held bool
	// Retired, if set, says that the stack is no more, and is the reason with which its findings close.
	Retired Reason
}

// ErrOvertaken means that a run must audit again, since what it built on has been replaced, and neither view may be lost.
var ErrOvertaken = errors.New("another run changed the stack's history meanwhile")

// Observe records a run and queues the alerts that it calls for. It reports whether the record changed.
//
// Start is the record as it was before the run read anything. If another run has been recorded since,
// this one may hold the older view, so it yields wherever the other saw or changed something.
func (r *Record) Observe(run *Run, seen *Observation, start *Record) (bool, error) {
	overtaken := r.Run != start.Run
	switch {
	case r.Run == run.ID: // an earlier write went through, and its answer was lost
		return false, nil
	case overtaken && seen.Retired != "", r.MovedTo != "":
		return false, nil
	case overtaken && r.Run == "" && !seen.Planned: // its stack was removed; only a plan's evidence cannot be had again
		return false, nil
	case overtaken && (run.Prompt || seen.Planned && !bytes.Equal(r.Memory, start.Memory)):
		return false, ErrOvertaken
	}
	since := *start // which may be r itself
	r.begin(run)
	if seen.Retired != "" {
		r.retire(seen.Retired)
		r.alert(run.Routes, false) // nothing is open, but a destination that is still configured must keep its ledger
		return true, nil
	}
	r.Retired = time.Time{}
	r.keepEvidence(seen, &since, r.closeEnded(run, seen, &since))
	if !overtaken {
		r.dropSpentAcceptances(run)
	}
	r.countUnchecked(run, seen, &since)
	for _, finding := range seen.Findings {
		if !overtaken || seen.Planned || r.Open[finding.ID].same(since.Open[finding.ID]) && !r.closedSince(finding.ID, &since) {
			r.open(finding)
		}
	}
	r.alert(run.Routes, seen.Held)
	return true, nil
}

// keepEvidence leaves in place what another run has stored meanwhile, unless this one had a plan.
func (r *Record) keepEvidence(seen *Observation, since *Record, yielded bool) {
	if seen.Planned || !yielded && bytes.Equal(r.Memory, since.Memory) {
		r.Memory, r.Lineage = seen.Memory, cmp.Or(seen.Lineage, r.Lineage)
		if seen.Planned || bytes.Equal(r.Trail, since.Trail) {
			r.Trail = seen.Trail
		}
	}
}

func (r *Record) closedSince(id string, start *Record) bool {
	return slices.ContainsFunc(r.Closed, func(c Closed) bool {
		return c.Finding.ID == id && c.Sequence > start.Sequence && c.Sequence < r.Sequence
	})
}

func (r *Record) begin(run *Run) {
	r.Version, r.Run, r.Sequence = formatVersion, run.ID, r.Sequence+1
	r.advance(run.Time)
	r.openLedgers(run.Routes)
	if r.Open == nil {
		r.Open = map[string]Open{}
	}
	r.Closed = slices.DeleteFunc(r.Closed, func(closed Closed) bool { return r.Observed.Sub(closed.Time) > KeepClosedFor })
}

func (r *Record) retire(reason Reason) {
	if r.Retired.IsZero() {
		r.Retired, r.UncheckedRuns = r.Observed, 0
	}
	for _, id := range sortedKeys(r.Open) {
		r.close(r.Open[id], reason)
	}
	for destination, ledger := range r.Ledgers {
		for _, id := range sortedKeys(ledger.Lingering) {
			r.queue(destination, ledger.Lingering[id].Open, Resolved, ledger.Lingering[id].Reason)
		}
	}
}

func (o Open) same(other Open) bool {
	return o.Fingerprint == other.Fingerprint && LabelsOf(&o.Finding) == LabelsOf(&other.Finding)
}

func (r *Record) open(finding auditor.Finding) {
	if acceptance, ok := r.Accepted[finding.ID]; ok {
		if acceptance.forAuditor().Covers(&finding) { // it was accepted while the audit ran
			return
		}
		delete(r.Accepted, finding.ID)
	}
	known, isOpen := r.Open[finding.ID]
	if !isOpen {
		known.Since = r.Observed
	} else if finding.ChangedBy == nil && finding.Fingerprint == known.Fingerprint { // an event said who, and says so only once
		finding.ChangedBy = known.Finding.ChangedBy
	}
	r.Open[finding.ID] = Open{finding, finding.Fingerprint, known.Since, r.Observed, r.Sequence, known.stepsTo(&finding, r.Observed)}
}

// closeEnded closes what the run proved to have ended. Absence from a report is no proof.
// It leaves open what another run has seen since this one began, and reports whether there was any such.
func (r *Record) closeEnded(run *Run, seen *Observation, start *Record) (yielded bool) {
	reported := make(map[string]auditor.Severity, len(seen.Findings))
	for i := range seen.Findings {
		reported[seen.Findings[i].ID] = seen.Findings[i].Severity
	}
	for _, id := range sortedKeys(r.Open) {
		// A fault may end and leave a remark under its id, such as that state has not caught up.
		if open, now := r.Open[id], reported[id]; (now == "" || now == auditor.Info) && now != open.Finding.Severity && open.Finding.Kind != Unchecked {
			open.Finding.Fingerprint, open.Finding.IgnoreReason = open.Fingerprint, run.IgnoreReasons[id]
			if reason, ended := run.ending(&open.Finding); ended && open.Sequence > start.Sequence {
				yielded = true
			} else if ended {
				r.close(open, reason)
			}
		}
	}
	return yielded
}

// ending leaves out an acceptance, which closes its finding when it is made. If that is open, it has been undone since.
func (run *Run) ending(finding *auditor.Finding) (Reason, bool) {
	outcome := run.Outcome(finding)
	return Reason(outcome), outcome != auditor.Undecided && outcome != auditor.StillOpen && outcome != auditor.AcceptedOnce
}

// close resolves a finding in every ledger, even of a destination that only another configuration has.
func (r *Record) close(open Open, reason Reason) {
	delete(r.Open, open.Finding.ID)
	if r.Closed = append(r.Closed, Closed{open.Finding, reason, r.Observed, r.Sequence}); len(r.Closed) > keepClosed {
		r.Forgotten, r.Closed = r.Closed[0].Time, r.Closed[1:]
	}
	for destination, ledger := range r.Ledgers {
		delete(ledger.Pending, open.Finding.ID)
		if _, told := ledger.Told[open.Finding.ID]; told {
			r.resolve(destination, open, reason)
		}
	}
}

// countUnchecked lets a run that overlaps another count only where the two agree.
func (r *Record) countUnchecked(run *Run, seen *Observation, start *Record) {
	id := "unchecked-" + Digest(cmp.Or(r.FirstName, r.Stack))
	open, alerting := r.Open[id]
	switch {
	case run.Partial, seen.Applying:
	case len(seen.Unchecked) == 0 && r.UncheckedRuns <= start.UncheckedRuns:
		r.UncheckedRuns, r.LastComplete = 0, r.Observed
		if alerting {
			r.close(open, Cleared)
		}
	case len(seen.Unchecked) > 0 && !r.LastComplete.After(start.LastComplete):
		if r.UncheckedRuns++; r.UncheckedRuns >= run.UncheckedAfter {
			r.open(r.uncheckedFinding(id, seen.Unchecked))
		}
	}
}

func (r *Record) uncheckedFinding(id string, unchecked []auditor.Unchecked) auditor.Finding {
	// Reasons are worded differently from run to run, so only the extent counts as a change.
	extent, cause := "resources", unchecked[0].Address+": "+unchecked[0].Reason
	if whole := slices.IndexFunc(unchecked, func(u auditor.Unchecked) bool { return u.Address == "" }); whole >= 0 {
		extent, cause = "stack", unchecked[whole].Reason
	}
	if len(unchecked) > 1 {
		cause += fmt.Sprintf(" (and %d more)", len(unchecked)-1)
	}
	runs := "the last run"
	if r.UncheckedRuns > 1 {
		runs = fmt.Sprintf("the last %d runs", r.UncheckedRuns)
	}
	return auditor.Finding{
		ID: id, Kind: Unchecked, Severity: auditor.High, Confidence: auditor.Confirmed, Stack: r.Stack,
		Message: fmt.Sprintf("left unchecked by %s: %s", runs, cause), Fingerprint: extent,
	}
}
