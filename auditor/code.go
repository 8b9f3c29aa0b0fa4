package auditor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/eval"
	"github.com/driftaudit/driftaudit/internal/tf/load"
)

// maxGaps is how many reasons a stack's coverage lists. The last entry counts the rest.
const maxGaps = 20

// evaluate works out what the code asks of the present state.
func (s *stack) evaluate(ctx context.Context) error {
	if last := s.code.Evaluated.Load(); s.reusesEvaluation && last != nil && last.State == s.state {
		s.evaluation = last.Evaluation
		return nil
	}
	reading := s.provider.Code
	evaluation, err := eval.Evaluate(ctx, eval.Request{
		Code: s.code, State: s.state, Plan: s.plan, Wanted: reading.Wanted, ProviderArguments: reading.ProviderArguments(),
	})
	if err != nil {
		return err
	}
	s.evaluation = evaluation
	if s.checkCodeBelongs(); s.plan == nil && s.History != nil {
		s.code.Evaluated.Store(&load.Evaluated{State: s.state, Evaluation: evaluation})
	}
	return nil
}

// checkCodeBelongs withdraws the intent of code that describes other resources than the state's, as it does with another
// environment's inputs. Where most of it does, the rest cannot be trusted either.
func (s *stack) checkCodeBelongs() {
	const advice = "so it gives no intent; give this environment's inputs with --var-file or var_files, and check the folder and the workspace"
	e := s.evaluation
	var shared, compared int
	var contradictions []string
	for _, declared := range e.Declared {
		if declared.StateAddress == "" {
			continue
		}
		shared++
		comparable, contradiction := s.provider.Code.Contradiction(declared, s.state.Find(declared.StateAddress))
		if comparable {
			compared++
		}
		if contradiction != "" {
			contradictions = append(contradictions, declared.Address+" has "+contradiction)
			declared.Withdraw("the code names another resource than state does")
		}
	}
	switch {
	case shared == 0 && len(e.Declared) > 0:
		s.disown(fmt.Sprintf("the code and the state share no address (the code has %s), %s", e.Declared[0].Address, advice))
	case 2*len(contradictions) > compared:
		s.disown(fmt.Sprintf("the code does not describe this state (%s, and %d of %d resources differ like that), %s", contradictions[0], len(contradictions), compared, advice))
	case len(contradictions) > 0:
		e.Warnings = append(e.Warnings, fmt.Sprintf("the code gives no intent where it names another resource than state does, which it does for %d of %d: %s",
			len(contradictions), compared, contradictions[0]))
	}
}

func (s *stack) disown(warning string) {
	e := s.evaluation
	e.Declared, e.Unexpanded, e.Warnings = nil, []string{""}, append(e.Warnings, warning)
	for _, declared := range e.InState {
		declared.Withdraw("the code does not describe this state")
	}
}

// declared returns what the code says of an object in state, or nil.
func (s *stack) declared(object *tf.Object) *tf.Declared {
	if s.evaluation == nil {
		return nil
	}
	return s.evaluation.InState[object.Address]
}

// codeCoverage counts the audited resources for which the code gave intent. It also reports whether it gave any at all.
func codeCoverage(items []*item) (coverage *CodeCoverage, gaveIntent bool) {
	coverage = &CodeCoverage{}
	gaps := map[string]*Gap{}
	for _, it := range items {
		if it.declared == nil || it.Deposed != "" || it.destroyed() || it.unsupported {
			continue
		}
		gaveIntent = gaveIntent || it.declared.GivesIntent()
		coverage.Resources++
		reason := cmp.Or(it.declared.Doubt, it.codeDoubt)
		if reason == "" {
			coverage.WithIntent++
			continue
		}
		if it.declared.GivesIntent() {
			coverage.InPart++
		}
		if gaps[reason] == nil {
			gaps[reason] = &Gap{Reason: reason, Example: it.Address}
		}
		gaps[reason].Resources++
	}
	for _, reason := range slices.Sorted(maps.Keys(gaps)) {
		coverage.Gaps = append(coverage.Gaps, *gaps[reason])
	}
	slices.SortStableFunc(coverage.Gaps, func(a, b Gap) int { return b.Resources - a.Resources })
	if all := coverage.Gaps; len(all) > maxGaps {
		coverage.Gaps, all[maxGaps-1].Reason = all[:maxGaps], "other reasons"
		for _, gap := range all[maxGaps:] {
			all[maxGaps-1].Resources += gap.Resources
		}
	}
	return coverage, gaveIntent
}
