package auditor

import (
	"cmp"
	"errors"

	"github.com/driftaudit/driftaudit/internal/cloud"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/value"
)

// intent is what a field was asked to be, and on what evidence.
type intent struct {
	value.Value        // absent where there is no intent
	reason      string // "the plan removed it"; empty where it is to be worded from the plan's values
	caveat      string
	unplanned   bool // no plan shows it
	fromCode    bool
	blameless   bool // nothing shows that an apply is at fault where it is not met
	kept        *keptIntent
	hidden      bool // it is known only by a hash, which neither state nor the cloud matches
}

func (i intent) exists() bool { return i.Kind() >= value.KindSomething }

func (i intent) metBy(r *fields.Reading, v value.Value) bool { return !i.hidden && r.Same(i.Value, v) }

// Visit implements fields.Visitor.
func (j *judging) Visit(r *fields.Reading) {
	before := j.out
	j.decide(r, j.intentFor(r))
	err := r.Failure()
	if err != nil && r.Code.Known() && !errors.Is(err, cloud.ErrPending) {
		// Only the code's spelling may need the lookup, such as an image's family. State alone can then still be compared.
		j.out, r.Code = before, value.Unknown
		j.out.codeDoubt = err.Error()
		j.decide(r, j.intentFor(r))
		err = r.Failure()
	}
	if err != nil {
		j.out = before
		j.Unreadable(r.Field(), err)
	}
}

func (j *judging) intentFor(r *fields.Reading) intent {
	if j.Code.Ignores(r.Path) {
		return intent{}
	}
	planned := intent{Value: r.After}
	if planned.exists() && !j.Created && r.Before.Known() && !r.Same(r.State, r.After) && !r.Same(r.State, r.Before) {
		return j.intentPastThePlan(r)
	}
	if ask := r.Ask; ask != nil && (!r.After.Known() || !r.Same(ask.Value, r.After)) {
		return j.asked(ask)
	}
	written := writtenIntent(r)
	if written.exists() && j.planLacks(r, written) {
		written.blameless, written.unplanned = false, planned.Known()
		return written
	}
	kept := j.recall(r)
	if kept.exists() && (!planned.exists() || j.planEchoes(r, kept.kept)) && (!written.Known() || kept.metBy(r, written.Value)) {
		return kept
	}
	if planned.exists() {
		planned.Value = planned.SensitiveIf(written.Sensitive())
		return planned
	}
	return written
}

// planLacks reports that the plan, though it was made from this code, hid what is written or could not know it yet.
func (j *judging) planLacks(r *fields.Reading, written intent) bool {
	return j.After.Known() && (r.After.Kind() < value.KindSomething || !r.Same(written.Value, r.After) || !r.After.Known() && written.Known())
}

func writtenIntent(r *fields.Reading) intent {
	return intent{Value: r.Code, caveat: fields.CodeCaveat, fromCode: true, blameless: true}
}

func (j *judging) asked(ask *fields.Ask) intent {
	return intent{Value: ask.Value, reason: ask.Source, caveat: ask.Caveat, unplanned: !ask.Curable, fromCode: j.change == nil || ask.Caveat == fields.CodeCaveat}
}

// intentPastThePlan is for a field in which state holds neither what the plan found nor what it asked for.
func (j *judging) intentPastThePlan(r *fields.Reading) intent {
	if r.Ask != nil && r.Ask.Lasting {
		return j.asked(r.Ask)
	}
	if r.Severity > fields.Info {
		j.superseded = append(j.superseded, r.Field())
	}
	if r.Reserve != nil {
		return j.asked(r.Reserve)
	}
	if written := writtenIntent(r); written.Known() {
		return written
	}
	return j.recall(r)
}

// planChanged reports whether the plan set out to change the field of an object that existed.
func (j *judging) planChanged(r *fields.Reading) bool {
	return j.Before.Set() && r.Before.Known() && r.After.Kind() >= value.KindSomething && !r.Same(r.Before, r.After)
}

func (j *judging) decide(r *fields.Reading, want intent) {
	asState := r.Same(r.State, r.Live)
	switch {
	case want.exists() && !want.metBy(r, r.Live):
		j.decideUnmet(r, want, asState)
	case asState:
	case want.exists() && !want.metBy(r, r.State):
		j.reportStale(r, want)
	default:
		j.reportDrift(r, want)
	}
}

// decideUnmet is for a cloud that is not as intended.
func (j *judging) decideUnmet(r *fields.Reading, want intent, asState bool) {
	switch stateMeetsIt := want.metBy(r, r.State); {
	case want.blameless && !stateMeetsIt:
		j.reportDeparture(r, want, asState)
	case want.kept != nil || !stateMeetsIt:
		if want.reason == "" && !want.fromCode && j.planChanged(r) && r.Same(r.State, r.Before) {
			want.caveat = "the apply had no effect or never ran"
		}
		j.reportMismatch(r, want, false)
	case j.planChanged(r) && r.Same(r.Live, r.Before):
		j.reportMismatch(r, want, false)
	case !asState:
		j.reportDrift(r, want)
	}
}

func (j *judging) fieldFinding(kind Kind, r *fields.Reading, want intent, severity fields.Severity) *finding {
	f := j.newFinding(kind, r.Field(), "")
	f.Severity, f.Fingerprint = severityOf(severity), j.stack.digest(r.Live)
	f.show(want.Value, r.State, r.Live, r.Sensitive || want.Sensitive())
	return f
}

func (j *judging) reportMismatch(r *fields.Reading, want intent, parentReplaced bool) {
	difference, assessment := r.Assess(want.Value, true)
	f := j.fieldFinding(ApplyMismatch, r, want, assessment.Severity)
	summary, generic := summarize(f, r, difference, assessment)
	if want.reason == "" {
		want.reason = reasonFor(r, want, difference, f.Sensitive, generic)
	}
	if want.fromCode || want.kept != nil && want.kept.FromCode {
		f.Basis = FromCode
	}
	f.explain(summary+"; "+want.reason, want.caveat)
	parentReplaced = parentReplaced || want.kept != nil && want.kept.ParentReplaced
	j.add(f, &cloud.Case{
		Situation: cloud.Mismatched, Want: want.Value, Got: r.Live, Disruption: r.Disruption,
		Sensitive: f.Sensitive, Unplanned: want.unplanned, ParentReplaced: parentReplaced,
	})
	if f.Severity != Info {
		j.remember(r, want, parentReplaced)
	}
}

// reportDeparture is for a cloud that is not as the code asks, where state is not either.
func (j *judging) reportDeparture(r *fields.Reading, want intent, absorbed bool) {
	difference, assessment := r.Assess(want.Value, false)
	f := j.fieldFinding(Drift, r, want, assessment.Severity)
	summary, generic := summarize(f, r, difference, assessment)
	caveat := ""
	if absorbed {
		f.Basis, caveat = FromCode, "state has absorbed an edit, or the code is not applied yet"
	}
	f.explain(summary+"; "+reasonFor(r, want, difference, f.Sensitive, generic), caveat)
	j.add(f, &cloud.Case{Situation: cloud.Drifted, Want: want.Value, Got: r.Live, Disruption: r.Disruption, Sensitive: f.Sensitive})
}

func (j *judging) reportDrift(r *fields.Reading, want intent) {
	difference, assessment := r.Assess(r.State, false)
	ignored := j.Code.Ignores(r.Path)
	if lost := lostMembers(j.item, difference); lost != nil && !ignored {
		if reason := j.index.blameForLoss(j.item, lost); reason.text != "" {
			j.reportMismatch(r, intent{Value: r.State, reason: reason.text}, reason.parentReplaced)
			return
		}
	}
	f := j.fieldFinding(Drift, r, want, assessment.Severity)
	summary, generic := summarize(f, r, difference, assessment)
	situation := cloud.Drifted
	switch {
	case ignored:
		f.Severity, f.Message = Info, summary+"; the code ignores changes to it"
	case generic:
		f.Message = summary + "; state has " + inWords(r.State)
	case f.Severity == Info:
		f.Message = summary
	default:
		f.Message = summary + "; state says otherwise"
	}
	if f.Severity == Info {
		situation = cloud.Stale
	}
	j.add(f, &cloud.Case{Situation: situation, Want: r.State, Got: r.Live, Disruption: r.Disruption, Sensitive: f.Sensitive})
}

// reportStale is for a fault that has been put right by hand. The intent is kept until state
// catches up, or the next run would take the cure for drift.
func (j *judging) reportStale(r *fields.Reading, want intent) {
	f := j.fieldFinding(Drift, r, want, fields.Info)
	f.Basis, f.Message = StateBehind, "the cloud is as intended, and state has not caught up"
	j.add(f, &cloud.Case{Situation: cloud.Stale, Want: want.Value, Got: r.Live, Sensitive: f.Sensitive})
	if !want.blameless {
		want.reason = cmp.Or(want.reason, "the plan asked for something else")
		j.remember(r, want, false)
	}
}

func lostMembers(it *item, d fields.Difference) []string {
	switch {
	case it.id.Claim == nil:
		return nil
	case len(d.Lacking) > 0:
		return d.Lacking
	case d.Got.Empty() && d.Want.Set():
		return []string{d.Want.Text()}
	default:
		return nil
	}
}
