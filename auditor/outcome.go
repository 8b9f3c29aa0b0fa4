package auditor

import "maps"

// Outcome is what a run learned about a finding of an earlier run.
type Outcome string

// The outcomes. All but the first two close an alert. Later versions may add more.
const (
	// Undecided: it was unchecked, or outside this run, or another finding stands in for it.
	Undecided Outcome = "undecided"
	StillOpen Outcome = "open"
	// Cleared: the cloud changed, and is as it should be. For a stack without a History, it means only that it is no longer found.
	Cleared Outcome = "cleared"
	// Adopted: the cloud stayed, and the code or a plan now asks for it.
	Adopted Outcome = "adopted"
	// Absorbed: the cloud stayed, state took it in, and nothing shows intent.
	Absorbed Outcome = "absorbed"
	Removed  Outcome = "removed" // its resource is no longer in the state
	Accepted Outcome = "ignored" // by an IgnoreRule
	// AcceptedOnce: an Acceptance covers its live value.
	AcceptedOnce Outcome = "accepted"
)

// coverage is what a run looked at, kept small since a daemon holds on to its last report.
type coverage struct {
	reported map[string]Outcome // by finding id
	endings  map[string]Outcome // of the findings in the stacks' histories, where they are not reported as they were
	managed  map[string]bool    // what states hold; set only with unmanaged
	subjects map[string]bool    // true where the object was checked in full
	stacks   map[string]stackCoverage
	across   bool // every check across stacks was made in full
	// unmanaged and unmanagedGrants say what was looked for.
	unmanaged, unmanagedGrants bool
	narrowed                   bool
	// searched holds what a narrowed run looked at for being unmanaged.
	searched changes
}

type stackCoverage struct {
	unidentified bool // some object in it has no subject, and so could be any
	written      bool // a plan or the code showed what was written
}

func (p *pass) coverage(r *Report) *coverage {
	c := &coverage{
		reported: map[string]Outcome{}, endings: map[string]Outcome{}, managed: p.managed, subjects: make(map[string]bool, len(p.items)), stacks: map[string]stackCoverage{},
		across:    !p.options.SkipAcrossStacks && !p.options.narrowed() && len(p.acrossUnchecked) == 0 && p.blindSpot() == "",
		unmanaged: p.options.Unmanaged, unmanagedGrants: p.options.UnmanagedGrants, narrowed: p.options.narrowed(),
	}
	if p.searched && c.narrowed {
		c.searched = p.changes
	}
	c.noteEndings(p, r)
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

func (c *coverage) noteEndings(p *pass, r *Report) {
	for _, id := range p.adoptedGrants() {
		c.endings[id] = Adopted
	}
	for _, it := range p.items {
		if it.checked() {
			maps.Copy(c.endings, it.endings)
		}
		if it.superfluous && p.index.managed[it.id.Key] { // a state has taken in what a plan destroyed
			c.endings[findingID(it.subject, "", "")] = Adopted
		}
	}
	for _, f := range r.Findings {
		if c.reported[f.ID] = StillOpen; f.Severity != Info {
			delete(c.endings, f.ID)
		}
	}
	for _, f := range r.Ignored {
		if c.reported[f.ID] = Accepted; f.Accepted {
			c.reported[f.ID] = AcceptedOnce
		}
		delete(c.endings, f.ID)
	}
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
	reported, ending := c.reported[earlier.ID], c.endings[earlier.ID]
	switch {
	case reported != "" && (ending == "" || ending == Undecided || earlier.Severity == Info):
		return reported
	case ending != "": // what is still reported under its id, if anything, is only a remark
		return ending
	case earlier.Kind == Unmanaged && earlier.Field == "" && c.managed[earlier.Resource]:
		return Adopted
	case earlier.AcrossStacks && c.lookedFor(earlier) && (c.across || earlier.Kind == Unmanaged && c.searched.has(earlier.Resource, earlier.Field != "")):
		return Cleared
	case r.Summary.Unsupported[earlier.Type] > 0 && !c.subjects[earlier.ID[:hashLength]]: // it may well be in state still
		return Undecided
	default:
		return c.bySubject(earlier)
	}
}

func (c *coverage) lookedFor(f *Finding) bool {
	return f.Kind != Unmanaged || f.Field == "" && c.unmanaged || f.Field != "" && c.unmanagedGrants
}

func (c *coverage) bySubject(earlier *Finding) Outcome {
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
