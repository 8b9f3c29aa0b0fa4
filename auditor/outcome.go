package auditor

// Outcome is what a run learned about a finding of an earlier run.
type Outcome string

// The outcomes. Only the last three may close an alert.
const (
	// Undecided: it was unchecked, or outside this run, or another finding stands in for it.
	Undecided Outcome = "undecided"
	StillOpen Outcome = "open"
	Cleared   Outcome = "cleared"
	Removed   Outcome = "removed" // its resource is no longer in the state
	Accepted  Outcome = "ignored"
)

type coverage struct{}

// Outcome says what became of a finding from an earlier report, which may have been through JSON.
// A Report that did not come from Run decides nothing.
//
// For a finding marked AcrossStacks, the answer holds only if the run was given every stack.
func (r *Report) Outcome(earlier *Finding) Outcome {
	return Undecided
}
