// Package stacks turns a configuration into the options of an audit.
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

// Runner keeps the state sources and Google clients of a configuration from one audit to the next.
// It prepares one audit at a time.
type Runner struct {
	config  *config.Config
	options Options
	entries []*entry
}

// New does no I/O. A stack without a name, as the command line gives it, is named by its source.
func New(cfg *config.Config, options Options) (*Runner, error) {
	r := &Runner{config: cfg, options: options}
	clouds := map[string]*auditor.Cloud{}
	for _, stack := range cfg.Stacks {
		if clouds[stack.Impersonate] == nil {
			cloud, err := gcp.New(gcp.Options{
				Endpoint: options.Endpoint, Impersonate: stack.Impersonate, OnRequest: options.OnRequest,
				Concurrency: cfg.API.Concurrency, RequestsPerSecond: cfg.API.RequestsPerSecond,
			})
			if err != nil {
				return nil, err
			}
			clouds[stack.Impersonate] = cloud
		}
		added, err := newEntry(stack, clouds[stack.Impersonate], r.access(stack.Impersonate))
		if err != nil {
			return nil, err
		}
		r.entries = append(r.entries, added)
	}
	for _, name := range options.Select {
		if !slices.ContainsFunc(r.entries, func(e *entry) bool { return e.mayHold(name) }) {
			return nil, unknownStack(name, r.entries, func(e *entry) string { return e.name })
		}
	}
	return r, nil
}

func (r *Runner) access(impersonate string) backend.Options {
	return backend.Options{Endpoint: r.options.Endpoint, Impersonate: impersonate, Stdin: r.options.Stdin}
}

// Prepare expands globs and reads code anew. A stack that cannot be opened is still returned, with a Load
// that says why; so is a glob that fails or matches nothing, under the glob's own name.
func (r *Runner) Prepare(ctx context.Context) (auditor.Options, error) {
	opened := make([][]auditor.Stack, len(r.entries))
	var group errgroup.Group
	group.SetLimit(parallelOpens)
	for i, e := range r.entries {
		wanted := len(r.options.Select) == 0 || slices.ContainsFunc(r.options.Select, e.mayHold)
		if wanted || r.config.Unmanaged {
			group.Go(func() error {
				opened[i] = e.open(ctx, r.options.Select, wanted)
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return auditor.Options{}, err
	}
	stacks := slices.Concat(opened...)
	if err := r.checkNames(stacks); err != nil {
		return auditor.Options{}, err
	}
	if !r.config.Unmanaged {
		stacks = slices.DeleteFunc(stacks, func(stack auditor.Stack) bool { return stack.Background })
	}
	if err := r.addPlan(ctx, stacks); err != nil {
		return auditor.Options{}, err
	}
	return auditor.Options{
		Stacks: stacks, Ignore: r.config.IgnoreRules(), Partial: len(r.options.Select) > 0,
		Unmanaged: r.config.Unmanaged, ChangedBy: r.config.ChangedBy, ViolationSeverity: r.config.ViolationSeverity,
	}, nil
}

func (r *Runner) checkNames(stacks []auditor.Stack) error {
	known := make(map[string]bool, len(stacks))
	for _, stack := range stacks {
		if known[stack.Name] {
			return fmt.Errorf("two stacks are named %q; give each state once, under a name of its own", stack.Name)
		}
		known[stack.Name] = true
	}
	for _, name := range r.options.Select {
		// Where a glob could not be listed, it stands for whatever it might have matched.
		standsFor := func(e *entry) bool { return e.name == name || e.mayHold(name) && known[e.name] }
		if !known[name] && !slices.ContainsFunc(r.entries, standsFor) {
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
func (r *Runner) addPlan(ctx context.Context, stacks []auditor.Stack) error {
	if r.options.Plan == "" {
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
	owner := slices.IndexFunc(r.entries, func(e *entry) bool { return e.mayHold(stack.Name) })
	source, err := backend.Open(r.options.Plan, r.entries[owner].access)
	if err != nil {
		return fmt.Errorf("--plan: %w", err)
	}
	stack.PlanName = source.Name()
	if stack.Plan, err = source.ReadPlan(ctx); err != nil {
		stack.Load = failWith(err)
	}
	return nil
}
