package stacks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/backend"
	"github.com/driftaudit/driftaudit/internal/tf/load"
	"github.com/driftaudit/driftaudit/statefile"
)

type loadFunc = func(context.Context) (*statefile.State, []string, error)

// entry is one configured stack, which a glob turns into several.
type entry struct {
	stack  config.Stack
	name   string
	cloud  *auditor.Cloud
	access backend.Options

	code    load.Cache
	source  *backend.Source
	openErr error
	// failed is set once a load from source has failed.
	failed atomic.Bool
}

func newEntry(stack config.Stack, cloud *auditor.Cloud, access backend.Options) (*entry, error) {
	e := &entry{stack: stack, name: stack.Name, cloud: cloud, access: access}
	if stack.State != "" {
		e.source, e.openErr = backend.Open(stack.State, access)
	}
	switch {
	case stack.Name != "":
	case stack.State == "":
		e.name = filepath.Clean(stack.Dir)
	case e.openErr != nil:
		// The source may hold a password, so there is nothing to name a stack by.
		return nil, fmt.Errorf("--state: %w", e.openErr)
	default:
		e.name = e.source.Name()
	}
	return e, nil
}

func (e *entry) isGlob() bool { return backend.IsGlob(e.stack.State) }

// mayHold reports whether name is the entry's own, or could be that of one of its matches.
func (e *entry) mayHold(name string) bool {
	return name == e.name || e.isGlob() && (e.stack.Name == "" || strings.HasPrefix(name, e.name+"/"))
}

// open returns the entry's stacks, with those that are not selected as Background.
func (e *entry) open(ctx context.Context, selection []string, wanted bool) []auditor.Stack {
	whole := auditor.Stack{Name: e.name, Cloud: e.cloud, Background: !wanted}
	var matches []backend.Match
	err := e.openErr
	switch {
	case err != nil:
	case e.isGlob():
		matches, err = e.source.Expand(ctx)
	case e.stack.State != "":
		whole.Load = e.source.Load
	default:
		whole.Load, err = e.findState()
	}
	if err != nil {
		whole.Load = failWith(err)
		return []auditor.Stack{whole}
	}

	stacks := []auditor.Stack{whole}
	if e.isGlob() {
		stacks = e.matchedStacks(matches, selection)
	}
	if e.stack.Dir != "" && wanted {
		e.addCode(stacks)
	}
	return stacks
}

func (e *entry) matchedStacks(matches []backend.Match, selection []string) []auditor.Stack {
	all := len(selection) == 0 || slices.Contains(selection, e.name)
	stacks := make([]auditor.Stack, len(matches))
	for i, match := range matches {
		name := e.name + "/" + match.Path
		if e.stack.Name == "" {
			name = match.Source.Name()
		}
		stacks[i] = auditor.Stack{Name: name, Cloud: e.cloud, Load: match.Source.Load, Background: !all && !slices.Contains(selection, name)}
	}
	return stacks
}

// addCode leaves the stacks unchecked where the code cannot be read,
// since comparing state alone would clear the faults that only the code shows.
func (e *entry) addCode(stacks []auditor.Stack) {
	inputs := e.stack.Inputs()
	if e.stack.State == "" {
		inputs.Workspace = e.source.Workspace
	}
	code, err := e.code.Read(e.stack.Dir, inputs)
	for i := range stacks {
		if err == nil {
			stacks[i].Code = &statefile.Code{Sealed: tf.Seal(code)}
		} else if !stacks[i].Background {
			stacks[i].Load = failWith(err)
		}
	}
}

// findState reads the folder's backend block again, as a checkout may be updated under a daemon.
// The last source, and the state that it caches, are kept while its arguments are the same and it still works.
func (e *entry) findState() (loadFunc, error) {
	found, warnings, err := backend.FromDir(e.stack.Dir, backend.DirOptions{Workspace: e.stack.Workspace, BackendConfig: e.stack.BackendConfig}, e.access)
	if err != nil {
		return nil, err
	}
	if e.failed.Swap(false) || e.source == nil || !e.source.SameAs(found) {
		e.source = found
	}
	source := e.source
	return func(ctx context.Context) (*statefile.State, []string, error) {
		state, more, err := source.Load(ctx)
		if err != nil {
			e.failed.Store(true)
		}
		return state, slices.Concat(warnings, more), err
	}, nil
}

func failWith(err error) loadFunc {
	return func(context.Context) (*statefile.State, []string, error) { return nil, nil, err }
}
