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
	keepClosed    = 50
	keepClosedFor = 7 * 24 * time.Hour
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
	// Retired, if set, says that the stack is no more, and is the reason with which its findings close.
	Retired Reason
}

// ErrMemoryChanged means that a run with a plan built on a Memory that has since been replaced.
// Neither may be lost, so it must audit again.
var ErrMemoryChanged = errors.New("another run changed the stack's stored intent meanwhile")

// Observe records a run and queues the alerts that it calls for. It reports whether the record changed.
//
// Start is the record as it was before the run read anything. If another run has been recorded since,
// this one may hold the older view, so it closes nothing and yields wherever the other made a change.
func (r *Record) Observe(run *Run, seen *Observation, start *Record) (bool, error) {
	overtaken := r.Run != start.Run
	switch {
	case r.Run == run.ID: // an earlier write went through, and its answer was lost
		return false, nil
	case overtaken && seen.Retired != "", r.MovedTo != "":
		return false, nil
	case overtaken && r.Run == "" && !seen.Planned: // its stack was removed; only a plan's evidence cannot be had again
		return false, nil
	case overtaken && seen.Planned && !bytes.Equal(r.Memory, start.Memory):
		return false, ErrMemoryChanged
	}
	r.begin(run)
	if seen.Retired != "" {
		r.retire(seen.Retired)
		r.alert(run.Routes) // nothing is open, but a destination that is still configured must keep its ledger
		return true, nil
	}
	r.Retired = time.Time{}
	if !overtaken || seen.Planned {
		r.Memory, r.Trail, r.Lineage = seen.Memory, seen.Trail, cmp.Or(seen.Lineage, r.Lineage)
	}
	if !overtaken {
		r.closeEnded(run, seen)
		r.dropSpentAcceptances(run)
		r.countUnchecked(run, seen)
	}
	for _, finding := range seen.Findings {
		if !overtaken || seen.Planned || r.Open[finding.ID].same(start.Open[finding.ID]) {
			r.open(finding)
		}
	}
	r.alert(run.Routes)
	return true, nil
}

func (r *Record) begin(run *Run) {
	r.Version, r.Run = formatVersion, run.ID
	r.advance(run.Time)
	if r.Open == nil {
		r.Open = map[string]Open{}
	}
	r.Closed = slices.DeleteFunc(r.Closed, func(closed Closed) bool { return r.Observed.Sub(closed.Time) > keepClosedFor })
}

// advance keeps events in order of time, whatever the clocks of the machines that raised them.
func (r *Record) advance(now time.Time) {
	if r.Observed = r.Observed.Add(time.Nanosecond); now.After(r.Observed) {
		r.Observed = now
	}
}

func (r *Record) retire(reason Reason) {
	if r.Retired.IsZero() {
		r.Retired, r.UncheckedRuns = r.Observed, 0
	}
	for _, id := range sortedKeys(r.Open) {
		r.close(r.Open[id], reason)
	}
}

func (o Open) same(other Open) bool {
	return o.Fingerprint == other.Fingerprint && LabelsOf(&o.Finding) == LabelsOf(&other.Finding)
}

func (r *Record) open(finding auditor.Finding) {
	since := r.Observed
	if acceptance, ok := r.Accepted[finding.ID]; ok {
		if acceptance.forAuditor().Covers(&finding) { // it was accepted while the audit ran
			return
		}
		delete(r.Accepted, finding.ID)
	}
	if known, ok := r.Open[finding.ID]; ok {
		since = known.Since
	}
	r.Open[finding.ID] = Open{Finding: finding, Fingerprint: finding.Fingerprint, Since: since}
}

// closeEnded closes what the run proved to have ended. Absence from a report is no proof.
func (r *Record) closeEnded(run *Run, seen *Observation) {
	reported := make(map[string]auditor.Severity, len(seen.Findings))
	for i := range seen.Findings {
		reported[seen.Findings[i].ID] = seen.Findings[i].Severity
	}
	for _, id := range sortedKeys(r.Open) {
		// A fault may end and leave a remark under its id, such as that state has not caught up.
		if open, now := r.Open[id], reported[id]; (now == "" || now == auditor.Info) && now != open.Finding.Severity && open.Finding.Kind != Unchecked {
			open.Finding.Fingerprint, open.Finding.IgnoreReason = open.Fingerprint, run.IgnoreReasons[id]
			if reason, ended := run.ending(&open.Finding); ended {
				r.close(open, reason)
			}
		}
	}
}

// ending leaves out an acceptance, which closes its finding when it is made. If that is open, it has been undone since.
func (run *Run) ending(finding *auditor.Finding) (Reason, bool) {
	outcome := run.Outcome(finding)
	return Reason(outcome), outcome != auditor.Undecided && outcome != auditor.StillOpen && outcome != auditor.AcceptedOnce
}

// close resolves a finding in every ledger, even of a destination that only another configuration has.
func (r *Record) close(open Open, reason Reason) {
	delete(r.Open, open.Finding.ID)
	r.Closed = append(r.Closed, Closed{Finding: open.Finding, Reason: reason, Time: r.Observed})
	r.Closed = r.Closed[max(0, len(r.Closed)-keepClosed):]
	for destination, ledger := range r.Ledgers {
		if _, told := ledger.Told[open.Finding.ID]; told {
			r.queue(destination, open, Resolved, reason)
		}
	}
}

func (r *Record) countUnchecked(run *Run, seen *Observation) {
	id := "unchecked-" + Digest(cmp.Or(r.FirstName, r.Stack))
	open, alerting := r.Open[id]
	switch {
	case run.Partial:
	case len(seen.Unchecked) == 0:
		r.UncheckedRuns, r.LastComplete = 0, r.Observed
		if alerting {
			r.close(open, Cleared)
		}
	default:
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
