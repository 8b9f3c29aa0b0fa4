package alerting

import (
	"context"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/statefile"
)

// lineageOf is "" for a state that has no lineage.
func lineageOf(loaded *statefile.State) string {
	if state := tf.Open(loaded.Sealed); state.Lineage != "" {
		return state.LineageDigest()
	}
	return ""
}

// newcomers returns the configured stacks that have no record. It returns none if the run leaves one
// of them out, since that one might have the same lineage as another.
func (s *Service) newcomers(stacks []auditor.Stack, keys []string) []auditor.Stack {
	stored := make(map[string]bool, len(keys))
	for _, key := range keys {
		stored[key] = true
	}
	if slices.ContainsFunc(s.config.Stacks, func(stack config.Stack) bool {
		return !s.selects(stack.Name) && !stack.IsGlob() && !stored[history.Key(stack.Name)]
	}) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(stacks), func(stack auditor.Stack) bool { return stored[history.Key(stack.Name)] || !s.configures(stack.Name) })
}

// configures reports whether a name is that of a configured stack, or could be a match of a glob.
func (s *Service) configures(name string) bool {
	return slices.ContainsFunc(s.config.Stacks, func(stack config.Stack) bool { return stack.Holds(name) })
}

// isGone reports whether a record that is not one of the run's stacks is known to be of no configured one.
func (s *Service) isGone(name string) bool {
	return !s.configures(name) || slices.ContainsFunc(s.globs(), func(glob string) bool { return strings.HasPrefix(name, glob+"/") && s.selects(glob) })
}

// followRenames gives the record of a stack that is gone to the one new stack with its lineage, and returns the other records.
func (s *Service) followRenames(ctx context.Context, strays []*history.Record, newcomers []auditor.Stack, before *recollection) []*history.Record {
	gone := map[string]int{}
	for _, stray := range strays {
		if lineage := stray.StateLineage(); lineage != "" && s.isGone(stray.Stack) {
			gone[lineage]++
		}
	}
	var heirs map[string][]string
	if len(gone) > 0 {
		heirs = byLineage(ctx, newcomers)
	}
	return slices.DeleteFunc(strays, func(stray *history.Record) bool {
		heir, lineage := stray.MovedTo, stray.StateLineage()
		if heir == "" && gone[lineage] == 1 && len(heirs[lineage]) == 1 && s.isGone(stray.Stack) {
			heir = heirs[lineage][0]
		}
		if heir != "" {
			s.move(ctx, stray, heir, before)
		}
		return heir != ""
	})
}

func byLineage(ctx context.Context, stacks []auditor.Stack) map[string][]string {
	names := map[string][]string{}
	for _, stack := range stacks {
		if state, _, err := stack.Load(ctx); err == nil { // otherwise the audit says what is wrong
			names[lineageOf(state)] = append(names[lineageOf(state)], stack.Name)
		}
	}
	return names
}

func (s *Service) move(ctx context.Context, old *history.Record, heir string, before *recollection) {
	moved := old.Renamed(heir)
	if s.options.Notify {
		var err error
		if moved, err = s.archive.Move(ctx, old.Stack, heir); err != nil {
			delete(before.records, heir)
			before.failures = append(before.failures, failure{heir, err})
		}
	}
	if known := before.records[heir]; known != nil && known.Run == "" && moved.Stack == heir {
		before.records[heir] = moved
	}
}
