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

// coverage is what a run looked at, kept small since a daemon holds on to its last report.
type coverage struct {
	reported  map[string]Outcome // by finding id
	subjects  map[string]bool    // true where the object was checked in full
	stacks    map[string]stackCoverage
	across    bool // every check across stacks was made in full
	unmanaged bool
}

type stackCoverage struct {
	unidentified bool // some object in it has no subject, and so could be any
	written      bool // a plan or the code showed what was written
}

func (p *pass) coverage(r *Report) *coverage {
	c := &coverage{
		reported: map[string]Outcome{}, subjects: make(map[string]bool, len(p.items)), stacks: map[string]stackCoverage{},
		across: !p.SkipAcrossStacks && !p.ChangedOnly && len(p.acrossUnchecked) == 0 && p.blindSpot() == "", unmanaged: p.Unmanaged,
	}
	for _, f := range r.Findings {
		c.reported[f.ID] = StillOpen
	}
	for _, f := range r.Ignored {
		c.reported[f.ID] = Accepted
	}
	for _, s := range p.stacks {
		if s.failure == nil && !s.Background {
			c.stacks[s.Name] = stackCoverage{written: s.plan != nil || s.evaluation != nil && len(s.evaluation.Warnings) == 0}
		}
	}
	for _, it := range p.items {
		if known, ok := c.stacks[it.stack.Name]; ok && it.subject == "" {
			c.stacks[it.stack.Name] = stackCoverage{unidentified: true, written: known.written}
		} else if ok {
			c.subjects[it.subject] = c.subjects[it.subject] || it.checked() || it.superfluous && p.index.managed[it.id.Key]
		}
	}
	return c
}

// Outcome says what became of a finding from an earlier report, which may have been through JSON.
// A Report that did not come from Run decides nothing.
//
// For a finding marked AcrossStacks, the answer holds only if the run was given every stack.
func (r *Report) Outcome(earlier *Finding) Outcome {
	c := r.coverage
	if c == nil || len(earlier.ID) != 2*hashLength {
		return Undecided
	}
	if outcome, ok := c.reported[earlier.ID]; ok {
		return outcome
	}
	if earlier.AcrossStacks && c.across && (c.unmanaged || earlier.Kind != Unmanaged) {
		return Cleared
	}
	subject := earlier.ID[:hashLength]
	stack, audited := c.stacks[earlier.Stack]
	checked, present := c.subjects[subject]
	switch {
	case earlier.AcrossStacks || !audited || present && !checked || !present && stack.unidentified:
		return Undecided
	case !present:
		return Removed
	case earlier.Kind == Hazard && c.hidesHazard(earlier, subject, stack):
		return Undecided
	default:
		return Cleared
	}
}

// hidesHazard reports whether a hazard could not show: a worse finding took its place, or the intent behind it was not given.
func (c *coverage) hidesHazard(hazard *Finding, subject string, stack stackCoverage) bool {
	return c.reported[findingID(subject, hazard.Field, "")] != "" || c.reported[findingID(subject, "", "")] != "" ||
		!stack.written && hazard.Intent != nil
}
