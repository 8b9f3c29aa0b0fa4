package auditor

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/contract"
)

// changes files Options.Changes.
type changes struct {
	authors map[contract.Target]*ChangedBy
	// keys are those of the changed resources, by which others hang on them.
	keys map[string]bool
}

func newChanges(all []Change) changes {
	c := changes{map[contract.Target]*ChangedBy{}, map[string]bool{}}
	for _, change := range all {
		target := contract.Target{Resource: change.Resource, Policy: change.Policy}
		if known := c.authors[target]; known == nil || change.By != nil && change.By.Time.After(known.Time) {
			c.authors[target] = change.By
		}
		c.keys[change.Resource] = c.keys[change.Resource] || !change.Policy
	}
	return c
}

func (c changes) has(resource string, policy bool) bool {
	_, changed := c.authors[contract.Target{Resource: resource, Policy: policy}]
	return changed
}

// name allows for the provider, which reads a policy like any other resource.
func (c changes) name(it *item) bool {
	return c.has(it.id.Resource, it.id.InPolicy) || it.id.Origin != nil && c.has(it.id.Resource, true)
}

func (c changes) add(it *item) {
	if !it.id.InPolicy && c.name(it) {
		c.keys[it.id.Key] = true
	}
}

func (c changes) underlie(it *item) bool {
	return slices.ContainsFunc(it.id.HangsOn, func(key string) bool { return c.keys[key] })
}

// resources is not nil.
func (c changes) resources() []string {
	all := []string{}
	for target := range c.authors {
		if !target.Policy {
			all = append(all, target.Resource)
		}
	}
	return all
}

// credit comes after every verdict, since anyone who can publish an event can say anything in it.
func (p *pass) credit() {
	for _, f := range p.findings() {
		if by := p.changes.authors[contract.Target{Resource: f.Resource, Policy: f.policy}]; by != nil && f.ChangedBy == nil {
			f.ChangedBy = by
		}
	}
}

// Update returns a copy of the report with what a later run, of some of its stacks or resources, has found.
// The copy has no Outcome of its own.
func (r *Report) Update(later *Report) *Report {
	updated := *r
	updated.coverage, updated.Stacks = nil, slices.Clone(r.Stacks)
	standing := func(earlier, now []Finding) []Finding {
		all := append(slices.DeleteFunc(slices.Clone(earlier), func(f Finding) bool { return later.Outcome(&f) != Undecided }), now...)
		sortFindings(all)
		return all
	}
	updated.Findings, updated.Ignored = standing(r.Findings, later.Findings), standing(r.Ignored, later.Ignored)
	whole := map[string]bool{}
	for _, stack := range later.Stacks {
		if whole[stack.Name] = later.coverage != nil && !later.coverage.narrowed; !whole[stack.Name] {
			continue
		}
		if i := slices.IndexFunc(updated.Stacks, func(s StackReport) bool { return s.Name == stack.Name }); i >= 0 {
			updated.Summary.Checked -= updated.Stacks[i].Checked
			updated.Stacks[i] = stack
		} else {
			updated.Stacks = append(updated.Stacks, stack)
		}
		updated.Summary.Checked += stack.Checked
	}
	again := map[[2]string]bool{}
	for _, u := range later.Unchecked {
		again[[2]string{u.Stack, u.Address}] = true
	}
	updated.Unchecked = append(slices.DeleteFunc(slices.Clone(r.Unchecked), func(u Unchecked) bool { return whole[u.Stack] || again[[2]string{u.Stack, u.Address}] }), later.Unchecked...)
	updated.Summary.Ignored, updated.Complete = len(updated.Ignored), updated.Summary.Checked > 0 && len(updated.Unchecked) == 0
	return &updated
}
