package auditor

import (
	"context"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/contract"
)

// weighEffects adds what each finding in a firewall or a VM does to traffic, and lets that set its severity.
func (p *pass) weighEffects(ctx context.Context) {
	byProvider := map[*contract.Provider][]*finding{}
	for _, f := range p.findings() {
		if f.evidence != nil && f.Severity != Info {
			byProvider[f.provider] = append(byProvider[f.provider], f)
		}
	}
	if len(byProvider) == 0 {
		return
	}
	around := &contract.Surroundings{Secret: map[string]bool{}}
	for _, it := range p.items {
		if it.resource != nil && (len(it.resource.SensitivePaths) > 0 || it.resource.SensitiveMask != "") {
			around.Secret[it.id.Resource] = true
		}
	}
	if around.Narrow = p.options.ChangesOnly; around.Narrow {
		around.Near = converted(p.findings(), func(f *finding) string { return f.Resource })
	} else {
		around.Near = slices.Concat(slices.Collect(maps.Values(p.neighbourhoods()))...)
	}
	providers := slices.Collect(maps.Keys(byProvider))
	untilAnswered(ctx, p.sessions, providers, func(provider *contract.Provider) *contract.Provider { return provider },
		func(provider *contract.Provider, cloud contract.Reader) ([]*contract.GradedEffect, error) {
			cases := make([]*contract.Case, len(byProvider[provider]))
			for i, f := range byProvider[provider] {
				cases[i] = f.evidence
			}
			return cloud.Effects(ctx, cases, around), nil
		},
		func(provider *contract.Provider, effects []*contract.GradedEffect, err error) {
			for i, effect := range effects {
				byProvider[provider][i].setEffect(effect)
			}
			if err != nil {
				p.warn("the effects on traffic are not shown: " + err.Error())
			}
		})
}

func (f *finding) setEffect(effect *contract.GradedEffect) {
	if effect == nil {
		return
	}
	flow := func(t contract.Traffic) Traffic { return Traffic(t) }
	f.Effect = &Effect{
		effect.Summary, converted(effect.NewlyAllowed, flow), converted(effect.NewlyBlocked, flow),
		converted(effect.Instances, func(i contract.Instance) Instance { return Instance(i) }), effect.InstanceCount,
	}
	switch graded := severityOf(effect.Severity); {
	case effect.OnlyRaises && (effect.Severity == 0 || graded.Rank() < f.Severity.Rank()):
	case f.Kind != Hazard && (f.Field != "" || graded == Critical): // a hazard or a whole rule has a grade of its own, which only exposure to the world overrules
		f.Severity = graded
	}
}

func converted[From, To any](all []From, convert func(From) To) (result []To) {
	for _, one := range all {
		result = append(result, convert(one))
	}
	return result
}

// attribute adds who last changed each resource that has a finding. A failure costs only that.
func (p *pass) attribute(ctx context.Context) {
	if !p.options.ChangedBy || p.options.ChangesOnly {
		return
	}
	findings := slices.DeleteFunc(p.findings(), func(f *finding) bool { return f.Severity == Info || p.excuses(&f.Finding) })
	slices.SortStableFunc(findings, func(a, b *finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	targets := map[*contract.Provider][]contract.Target{}
	for _, f := range findings {
		targets[f.provider] = append(targets[f.provider], contract.Target{Resource: f.Resource, Policy: f.policy})
	}
	for provider, wanted := range targets {
		changes, failures := p.sessions[provider].LastChanges(ctx, wanted)
		for _, f := range findings {
			if change, ok := changes[contract.Target{Resource: f.Resource, Policy: f.policy}]; ok {
				f.ChangedBy = (*ChangedBy)(&change)
			}
		}
		for _, err := range failures {
			p.warn("who changed it is not shown: " + err.Error())
		}
	}
}
