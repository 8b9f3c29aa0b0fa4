// Package stacks turns flags or a configuration into the stacks of a run.
package stacks

import (
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/gcp"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/output"
	"github.com/driftaudit/driftaudit/internal/tf/backend"
)

// parallelOpens bounds the globs being listed and the folders being parsed.
const parallelOpens = 8

// Options is what the command line adds to a configuration.
type Options struct {
	Endpoint  string
	OnRequest func(api string, status int)
	// Select names the stacks to audit; a glob's name selects all of its stacks. The default is all.
	Select []string
	// Plan is the source of the plan that was just applied to the one selected stack.
	Plan  string
	Stdin io.Reader
}

// Set keeps the state sources and Google clients of a configuration from one audit to the next.
// It prepares one audit at a time.
type Set struct {
	config  *config.Config
	options Options
	entries []*entry
}

// New does no I/O. A stack without a name, as the command line gives it, is named by its source.
func New(cfg *config.Config, options Options) (*Set, error) {
	s := &Set{config: cfg, options: options}
	clouds := map[string]*auditor.Cloud{}
	for _, stack := range cfg.Stacks {
		if clouds[stack.Impersonate] == nil {
			cloud, err := gcp.New(gcp.Options{
				Endpoint: options.Endpoint, Impersonate: stack.Impersonate, OnRequest: options.OnRequest, AllTypes: cfg.AllTypes,
				Concurrency: cfg.API.Concurrency, RequestsPerSecond: cfg.API.RequestsPerSecond,
			})
			if err != nil {
				return nil, err
			}
			clouds[stack.Impersonate] = cloud
		}
		added, err := newEntry(stack, clouds[stack.Impersonate], s.access(stack.Impersonate))
		if err != nil {
			return nil, err
		}
		s.entries = append(s.entries, added)
	}
	for _, name := range options.Select {
		if !slices.ContainsFunc(s.entries, func(e *entry) bool { return e.mayHold(name) }) {
			return nil, unknownStack(name, s.entries, func(e *entry) string { return e.name })
		}
	}
	return s, nil
}

func (s *Set) access(impersonate string) backend.Options {
	return backend.Options{Endpoint: s.options.Endpoint, Impersonate: impersonate, Stdin: s.options.Stdin}
}

// Prepare expands globs anew, and reads the code that has changed. A stack that cannot be opened is still returned, with a Load
// that says why; so is a glob that fails or matches nothing, under the glob's own name.
func (s *Set) Prepare(ctx context.Context) (auditor.Options, error) {
	opened := make([][]auditor.Stack, len(s.entries))
	var group errgroup.Group
	group.SetLimit(parallelOpens)
	for i, e := range s.entries {
		wanted := len(s.options.Select) == 0 || slices.ContainsFunc(s.options.Select, e.mayHold)
		if wanted || s.config.NeedsEveryState() {
			group.Go(func() error {
				opened[i] = e.open(ctx, s.options.Select, wanted)
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return auditor.Options{}, err
	}
	stacks := slices.Concat(opened...)
	if err := s.checkNames(stacks); err != nil {
		return auditor.Options{}, err
	}
	if !s.config.NeedsEveryState() {
		stacks = slices.DeleteFunc(stacks, func(stack auditor.Stack) bool { return stack.Background })
	}
	if err := s.addPlan(ctx, stacks); err != nil {
		return auditor.Options{}, err
	}
	return auditor.Options{
		Stacks: stacks, Ignore: s.config.IgnoreRules(), Partial: len(s.options.Select) > 0,
		Unmanaged: s.config.Unmanaged, UnmanagedGrants: s.config.UnmanagedGrants, ChangedBy: s.config.ChangedBy, ViolationSeverity: s.config.ViolationSeverity,
	}, nil
}

func (s *Set) checkNames(stacks []auditor.Stack) error {
	known := make(map[string]bool, len(stacks))
	for _, stack := range stacks {
		if known[stack.Name] {
			return fmt.Errorf("two stacks are named %q; give each state once, under a name of its own", stack.Name)
		}
		known[stack.Name] = true
	}
	for _, name := range s.options.Select {
		// Where a glob could not be listed, it stands for whatever it might have matched.
		standsFor := func(e *entry) bool { return e.name == name || e.mayHold(name) && known[e.name] }
		if !known[name] && !slices.ContainsFunc(s.entries, standsFor) {
			return unknownStack(name, stacks, func(stack auditor.Stack) string { return stack.Name })
		}
	}
	return nil
}

func unknownStack[T any](name string, stacks []T, nameOf func(T) string) error {
	names := make([]string, len(stacks))
	for i, stack := range stacks {
		names[i] = nameOf(stack)
	}
	return fmt.Errorf("no stack is named %q; the stacks are %s", name, output.SomeOf(names))
}

// addPlan gives the plan to the one audited stack. A plan that cannot be read leaves that stack
// unchecked: an audit without it could pass an apply that it was meant to verify.
func (s *Set) addPlan(ctx context.Context, stacks []auditor.Stack) error {
	if s.options.Plan == "" {
		return nil
	}
	var audited []string
	var stack *auditor.Stack
	for i := range stacks {
		if !stacks[i].Background {
			stack, audited = &stacks[i], append(audited, stacks[i].Name)
		}
	}
	if len(audited) != 1 {
		return fmt.Errorf("--plan needs exactly one stack; choose one of %s with --stack", output.SomeOf(audited))
	}
	owner := slices.IndexFunc(s.entries, func(e *entry) bool { return e.mayHold(stack.Name) })
	source, err := backend.Open(s.options.Plan, s.entries[owner].access)
	if err != nil {
		return fmt.Errorf("--plan: %w", err)
	}
	stack.PlanName = source.Name()
	if stack.Plan, err = source.ReadPlan(ctx); err != nil {
		stack.Load = failWith(err)
	}
	return nil
}
