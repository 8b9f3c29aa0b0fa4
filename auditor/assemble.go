package auditor

import (
	"cmp"
	"slices"
	"strings"
)

func (p *pass) report() *Report {
	r := &Report{
		Version: 1, Stacks: []StackReport{}, Findings: []Finding{}, Unchecked: []Unchecked{}, Warnings: []string{},
		Summary: Summary{Unsupported: p.unsupported},
	}
	byStack := map[*stack][]*item{}
	for _, it := range p.items {
		byStack[it.stack] = append(byStack[it.stack], it)
	}
	for _, s := range p.stacks {
		if !s.Background {
			r.addStack(s, byStack[s], p.unsupportedIn[s])
			r.Summary.AllTypes = r.Summary.AllTypes || s.provider.AllTypes
		}
	}
	for _, reason := range p.acrossUnchecked {
		r.Unchecked = append(r.Unchecked, Unchecked{Reason: reason})
	}
	findings := p.findings()
	for _, f := range findings {
		if acceptance := p.acceptance(&f.Finding); acceptance != nil {
			f.IgnoreReason, f.Accepted = acceptance.Reason, true
			r.Ignored = append(r.Ignored, f.Finding)
			r.Summary.Accepted++
		} else if rule := p.options.ignoredBy(&f.Finding); rule != nil {
			f.IgnoreReason = rule.Reason
			r.Ignored = append(r.Ignored, f.Finding)
		} else {
			r.Findings = append(r.Findings, f.Finding)
		}
	}
	sortFindings(r.Findings)
	sortFindings(r.Ignored)
	r.Summary.Ignored = len(r.Ignored)
	r.Complete = r.Summary.Checked > 0 && len(r.Unchecked) == 0
	slices.Sort(p.warnings)
	r.Warnings = append(append(r.Warnings, p.warnings...), p.idleRules(findings, r.Complete)...)
	r.coverage = p.coverage(r)
	return r
}

func (r *Report) addStack(s *stack, items []*item, unsupported int) {
	entry := StackReport{Name: s.Name, Unsupported: unsupported, Memory: nextMemory(s, items), Trail: nextTrail(s, items)}
	warnings, codeGaveIntent := slices.Clone(s.warnings), false
	if s.evaluation != nil && s.failure == nil {
		warnings = append(warnings, s.evaluation.Warnings...)
		entry.Code, codeGaveIntent = codeCoverage(items)
	}
	if s.code != nil && s.code.Checkout != nil {
		entry.Commit = s.code.Checkout.Commit
	}
	entry.Intent = s.intentSources(codeGaveIntent)
	if s.failure != nil {
		r.Unchecked = append(r.Unchecked, Unchecked{Stack: s.Name, Reason: s.failure.Error()})
	} else {
		entry.Serial, entry.Resources = s.state.Serial, make([]string, len(items))
		for i, it := range items {
			entry.Resources[i] = it.id.Resource
		}
	}
	for _, it := range items {
		switch {
		case it.checked() && it.absent: // there was nothing to check
		case it.checked():
			entry.Checked++
			r.Summary.countReader(it.reader, &entry)
		case it.unsupported:
			entry.Unsupported++
			r.Summary.Unsupported[it.Type]++
		case it.selected && it.failure != nil:
			r.Unchecked = append(r.Unchecked, Unchecked{s.Name, it.Address, it.failure.Error()})
		case it.selected:
			r.Unchecked = append(r.Unchecked, Unchecked{s.Name, it.Address, strings.Join(slices.Compact(it.unreadable), "; ")})
		}
		for _, warning := range it.warnings {
			warnings = append(warnings, it.Address+": "+warning)
		}
	}
	for _, warning := range warnings {
		r.Warnings = append(r.Warnings, s.Name+": "+warning)
	}
	r.Summary.Checked += entry.Checked
	r.Stacks = append(r.Stacks, entry)
}

func (s *Summary) countReader(provider string, stack *StackReport) {
	if provider == "" {
		s.ByTable++
		return
	}
	if s.ByProvider == nil {
		s.ByProvider = map[string]int{}
	}
	s.ByProvider[provider]++
	stack.ByProvider++
}

// sortFindings puts the worst resource first, and keeps each resource's findings together.
func sortFindings(findings []Finding) {
	type resourceKey struct{ stack, address, deposed, resource string }
	keyOf := func(f *Finding) resourceKey { return resourceKey{f.Stack, f.Address, f.Deposed, f.Resource} }
	worst := map[resourceKey]int{}
	for i := range findings {
		key := keyOf(&findings[i])
		worst[key] = max(worst[key], findings[i].Severity.Rank())
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			worst[keyOf(&b)]-worst[keyOf(&a)],
			cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Deposed, b.Deposed), cmp.Compare(a.Resource, b.Resource),
			b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Field, b.Field), cmp.Compare(a.ID, b.ID),
		)
	})
}
