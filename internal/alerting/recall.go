package alerting

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/tf/backend"
	"github.com/driftaudit/driftaudit/statefile"
)

// recollection is what the store held when a run began.
type recollection struct {
	// options has the stacks' stored intent, and a stack for each state that vanished.
	options auditor.Options
	// records holds, by stack, those that the run answers for.
	records map[string]*history.Record
	// retired holds the reason for each of them whose stack is no more.
	retired  map[string]history.Reason
	failures []failure
	// lineages holds the digest of each loaded state's lineage, by stack.
	lineages sync.Map
	// locked holds whether the last load of each stack met a running apply.
	locked sync.Map
}

type failure struct {
	stack string // empty where it is the whole store, or not known
	err   error
}

func (s *Service) recall(ctx context.Context, options auditor.Options) *recollection {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	options.Stacks = slices.Clone(options.Stacks)
	before := &recollection{options: options, records: map[string]*history.Record{}, retired: map[string]history.Reason{}}
	keys, err := s.archive.Keys(ctx)
	if err != nil {
		before.failures = []failure{{err: err}}
		return before
	}

	names := map[string]string{history.Key(history.AcrossStacks): history.AcrossStacks}
	for _, stack := range options.Stacks {
		names[history.Key(stack.Name)] = stack.Name
	}
	for _, name := range s.answersFor(options) {
		before.records[name] = &history.Record{Stack: name}
	}
	globs := s.globs()
	newcomers := s.newcomers(options.Stacks, keys)
	// Only a record says whose it is, so one of no current stack is read if the run might answer for it.
	mindsStrays := s.selectsAll() || len(newcomers) > 0 || slices.ContainsFunc(globs, s.selects) || before.needsEveryState() && len(globs) > 0
	keys = slices.DeleteFunc(keys, func(key string) bool {
		if name, current := names[key]; current {
			return before.records[name] == nil
		}
		return !mindsStrays
	})

	records, errs := inParallel(keys, func(key string) (*history.Record, error) { return s.archive.ReadKey(ctx, key) })
	var strays []*history.Record
	for i, record := range records {
		switch name, current := names[keys[i]]; {
		case errs[i] != nil && current:
			delete(before.records, name)
			before.failures = append(before.failures, failure{name, errs[i]})
		case errs[i] != nil && s.selectsAll():
			before.failures = append(before.failures, failure{err: errs[i]})
		case record == nil:
		case current:
			before.records[name] = record
		default:
			strays = append(strays, record)
		}
	}
	for _, stray := range s.followRenames(ctx, strays, newcomers, before) {
		s.accountFor(stray, globs, before)
	}
	before.brief()
	return before
}

func (before *recollection) needsEveryState() bool {
	return before.options.Unmanaged || before.options.UnmanagedGrants
}

// brief gives each stack what its record holds.
func (before *recollection) brief() {
	options := &before.options
	for i := range options.Stacks {
		stack := &options.Stacks[i]
		record := before.records[stack.Name]
		if record != nil {
			stack.Memory, stack.History = record.Memory, record.History()
		}
		load := stack.Load
		stack.Load = func(ctx context.Context) (*statefile.State, []string, error) {
			state, warnings, err := load(ctx)
			if before.locked.Store(stack.Name, errors.Is(err, backend.ErrApplying)); err == nil {
				before.lineages.Store(stack.Name, lineageOf(state))
			}
			return state, warnings, err
		}
	}
	options.Accepted = slices.Clone(options.Accepted)
	for _, record := range before.records {
		options.Accepted = append(options.Accepted, record.Acceptances()...)
	}
}

func (before *recollection) applying() map[string]bool {
	stacks := map[string]bool{}
	for stack, locked := range before.locked.Range {
		if locked.(bool) {
			stacks[stack.(string)] = true
		}
	}
	return stacks
}

// answersFor names the records of the stacks that a run audits.
func (s *Service) answersFor(options auditor.Options) []string {
	var names []string
	for _, stack := range options.Stacks {
		if !stack.Background {
			names = append(names, stack.Name)
		}
	}
	if (s.selectsAll() || s.across || !s.options.Notify) && !options.ChangedOnly { // without Notify, it is only read for what is accepted
		names = append(names, history.AcrossStacks)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !s.options.Shard.Owns(name) })
}

// accountFor decides what became of a stack that has a record and is not among the run's stacks.
func (s *Service) accountFor(record *history.Record, globs []string, before *recollection) {
	name := record.Stack
	glob := slices.IndexFunc(globs, func(glob string) bool { return strings.HasPrefix(name, glob+"/") })
	switch {
	case glob >= 0 && record.Retired.IsZero() && !s.config.Retired.Match(name):
		selected := s.selects(globs[glob]) && !before.options.ChangedOnly
		// What the lost state held would pass for unmanaged, so that check needs it even where it is not selected.
		if selected || before.needsEveryState() {
			before.options.Stacks = append(before.options.Stacks, vanished(name, globs[glob], !selected, before.options.Stacks))
		}
		if selected && s.options.Shard.Owns(name) {
			before.records[name] = record
		}
	case !s.selectsAll() || !s.options.Shard.Owns(name):
	case slices.Contains(globs, name):
		// A glob is a stack of its own only while it fails.
		before.records[name], before.retired[name] = record, history.Cleared
	default:
		before.records[name], before.retired[name] = record, history.StackRemoved
	}
}

// vanished stands for a state that its glob no longer matches, which may be an accident.
func vanished(name, glob string, background bool, others []auditor.Stack) auditor.Stack {
	err := fmt.Errorf("its state has vanished: the glob no longer matches it. If that is meant, add %q to the list `retired` in the configuration", name)
	if slices.ContainsFunc(others, func(stack auditor.Stack) bool { return stack.Name == glob }) {
		err = fmt.Errorf("its glob, %s, failed or matches no state at all", glob)
	}
	return auditor.Stack{
		Name: name, Background: background, Cloud: others[0].Cloud,
		Load: func(context.Context) (*statefile.State, []string, error) { return nil, nil, err },
	}
}

func (s *Service) globs() []string {
	var names []string
	for _, stack := range s.config.Stacks {
		if stack.IsGlob() {
			names = append(names, stack.Name)
		}
	}
	return names
}

// selects reports whether the run covers the whole of a configured stack or glob.
func (s *Service) selects(name string) bool {
	return len(s.options.Select) == 0 || slices.Contains(s.options.Select, name)
}

func (s *Service) selectsAll() bool {
	if slices.Contains(s.options.Select, history.AcrossStacks) { // see Within
		return false
	}
	for _, stack := range s.config.Stacks {
		if !s.selects(stack.Name) {
			return false
		}
	}
	return true
}
