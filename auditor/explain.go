package auditor

import (
	"context"
	"slices"

	"github.com/driftaudit/driftaudit/internal/contract"
)

// weighEffects adds what each firewall finding does to traffic, and lets that set its severity.
func (p *pass) weighEffects(ctx context.Context) {
	bySession := map[contract.Session][]*finding{}
	for _, f := range p.findings() {
		if f.evidence != nil && f.Severity != Info {
			bySession[f.session] = append(bySession[f.session], f)
		}
	}
	if len(bySession) == 0 {
		return
	}
	secret := map[string]bool{}
	for _, it := range p.items {
		if it.resource != nil && (len(it.resource.SensitivePaths) > 0 || it.resource.SensitiveMask != "") {
			secret[it.id.Resource] = true
		}
	}
	var near []string
	for _, resources := range p.neighbourhoods() {
		near = append(near, resources...)
	}
	for round := 0; round < maxRounds && len(bySession) > 0; round++ {
		p.sessions.fetch(ctx)
		for session, findings := range bySession {
			cases := make([]*contract.Case, len(findings))
			for i, f := range findings {
				cases[i] = f.evidence
			}
			if effects, err := session.Effects(cases, near, secret); err == nil {
				for i, f := range findings {
					f.setEffect(effects[i])
				}
				delete(bySession, session)
			}
		}
	}
}

func (f *finding) setEffect(effect *contract.Effect) {
	if effect == nil {
		return
	}
	convert := func(flows []contract.Traffic) (converted []Traffic) {
		for _, flow := range flows {
			converted = append(converted, Traffic(flow))
		}
		return converted
	}
	f.Effect = &Effect{
		Summary: effect.Summary, NewlyAllowed: convert(effect.NewlyAllowed), NewlyBlocked: convert(effect.NewlyBlocked), InstanceCount: effect.InstanceCount,
	}
	for _, instance := range effect.Instances {
		f.Effect.Instances = append(f.Effect.Instances, Instance(instance))
	}
	// A hazard or a whole rule has a grade of its own, which only exposure to the world overrules.
	if graded := severityOf(effect.Severity); f.Kind != Hazard && (f.Field != "" || graded == Critical) {
		f.Severity = graded
	}
}

// attribute adds who last changed each resource that has a finding. A failure costs only that.
func (p *pass) attribute(ctx context.Context) {
	if !p.ChangedBy {
		return
	}
	findings := slices.DeleteFunc(p.findings(), func(f *finding) bool { return f.Severity == Info || p.excuses(&f.Finding) })
	slices.SortStableFunc(findings, func(a, b *finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	targets := map[contract.Session][]contract.Target{}
	for _, f := range findings {
		targets[f.session] = append(targets[f.session], contract.Target{Resource: f.Resource, Policy: f.policy})
	}
	for session, wanted := range targets {
		changes, failures := session.LastChanges(ctx, wanted)
		for _, f := range findings {
			if change, ok := changes[contract.Target{Resource: f.Resource, Policy: f.policy}]; ok {
				f.ChangedBy = (*ChangedBy)(&change)
			}
		}
		for _, err := range failures {
			p.warnings = append(p.warnings, "who changed it is not shown: "+err.Error())
		}
	}
}
