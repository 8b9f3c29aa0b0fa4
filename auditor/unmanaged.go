package auditor

import (
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/tf"
)

// blindSpot names something that could hold a resource, and was not read.
func (p *pass) blindSpot() string {
	for _, s := range p.stacks {
		if s.failure != nil {
			return "the stack " + s.Name + " could not be read"
		}
	}
	for _, it := range p.items {
		if it.id.Key == "" && it.resource != nil {
			return it.Address + " in the stack " + it.stack.Name + " could not be identified"
		}
	}
	return ""
}

// neighbourhoods gives the resources that each session's credentials are used for.
func (p *pass) neighbourhoods() map[contract.Session][]string {
	near := map[contract.Session][]string{}
	for _, it := range p.items {
		if it.id.Key != "" && it.resource != nil {
			near[p.session(it)] = append(near[p.session(it)], it.id.Resource)
		}
	}
	return near
}

func (p *pass) findUnmanaged() {
	if !p.Unmanaged || p.SkipAcrossStacks || p.ChangedOnly {
		return
	}
	p.across, p.acrossUnchecked = nil, nil
	if blind := p.blindSpot(); blind != "" {
		p.acrossUnchecked = []string{"unmanaged resources were not looked for, since " + blind}
		return
	}
	p.managed = p.unsupportedKeys()
	maps.Copy(p.managed, p.index.managed)
	known := maps.Clone(p.managed)
	for _, it := range p.items {
		known[it.id.Key] = known[it.id.Key] || !it.absent // a destroyed one that survives has its own finding
	}
	near := p.neighbourhoods()
	for _, s := range p.stacks {
		session := p.sessions[s.provider]
		strays, failures := session.Unmanaged(near[session], func(key string) bool { return known[key] })
		delete(near, session)
		for _, stray := range strays {
			known[stray.Resource] = true
			p.across = append(p.across, strayFinding(session, stray))
		}
		for _, err := range failures {
			p.acrossUnchecked = append(p.acrossUnchecked, "unmanaged resources: "+err.Error())
		}
	}
	p.acrossUnchecked = slices.Compact(slices.Sorted(slices.Values(p.acrossUnchecked)))
}

func strayFinding(session contract.Session, stray contract.Stray) *finding {
	return &finding{
		session:  session,
		evidence: &contract.Case{Situation: contract.Strayed, Object: &tf.Object{Type: stray.Type}, Resource: stray.Resource},
		Finding: Finding{
			ID: findingID(shortHash(stray.Resource), "", "unmanaged"), Kind: Unmanaged, Severity: severityOf(stray.Severity), Confidence: Confirmed,
			Type: stray.Type, Resource: stray.Resource, Message: stray.Message, Owner: stray.Owner, Import: stray.Import,
			Fix: &Fix{Console: stray.Console}, AcrossStacks: true,
		},
	}
}
