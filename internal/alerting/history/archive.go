package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/driftaudit/driftaudit/internal/alerting/store"
)

const (
	keyPrefix = "stack."
	keySuffix = ".json"
	// maxConflicts only ends a loop that a broken store would cause: each conflict is another's progress.
	maxConflicts = 100
)

// Archive keeps records in a store.
type Archive struct {
	Store store.Store
	// Recent, if set, holds by key the records that this process still has in hand, so that View need not decode them again.
	Recent *sync.Map
}

// Key names a stack's object. The digest keeps names apart that a file system would not.
func Key(stack string) string {
	stack = string([]rune(stack)) // as JSON will give back a file name that is not UTF-8
	readable := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(stack))
	if stack == AcrossStacks {
		readable = "across-stacks"
	}
	return keyPrefix + readable[:min(len(readable), 80)] + "." + Digest(stack) + keySuffix
}

// Keys lists the records.
func (a Archive) Keys(ctx context.Context) ([]string, error) {
	keys, err := a.Store.List(ctx, keyPrefix)
	if err != nil {
		return nil, fmt.Errorf("listing the store %s: %w", a.Store.Locate(""), err)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return !strings.HasSuffix(key, keySuffix) }), nil
}

// ReadKey returns the record at key, or nil if there is none.
func (a Archive) ReadKey(ctx context.Context, key string) (*Record, error) {
	return a.read(ctx, key, nil)
}

// View is Read for a caller that changes nothing, and so can share the record.
func (a Archive) View(ctx context.Context, stack string) (*Record, error) {
	var known *Record
	if a.Recent != nil {
		if held, ok := a.Recent.Load(Key(stack)); ok {
			known = held.(weak.Pointer[Record]).Value()
		}
	}
	record, err := a.read(ctx, Key(stack), known)
	return a.share(record), err
}

func (a Archive) share(record *Record) *Record {
	if a.Recent != nil && record != nil {
		a.Recent.Store(Key(record.Stack), weak.Make(record))
	}
	return record
}

func (a Archive) read(ctx context.Context, key string, known *Record) (*Record, error) {
	data, version, err := a.Store.Read(ctx, key)
	if err == nil && version == "" {
		return nil, nil
	} else if err == nil && known != nil && known.stored == version {
		return known, nil
	}
	var record *Record
	if err == nil {
		record, err = decode(data)
	}
	if err == nil && Key(record.Stack) != key {
		err = fmt.Errorf("it holds the history of the stack %q, which belongs in %s; move it out of the store", record.Stack, Key(record.Stack))
	}
	if err != nil {
		return nil, fmt.Errorf("reading the store's %s: %w", a.Store.Locate(key), err)
	}
	record.stored = version
	return record, nil
}

// Read returns a stack's record, which is empty if the stack has no history.
func (a Archive) Read(ctx context.Context, stack string) (*Record, error) {
	record, err := a.ReadKey(ctx, Key(stack))
	if err != nil {
		return nil, err
	}
	if record == nil {
		record = &Record{}
	}
	record.Stack = stack
	return record, nil
}

// Update reads a stack's record, lets change alter it, and saves it if change reports that it did.
// It starts over if another process got there first, and never writes over what it could not read.
func (a Archive) Update(ctx context.Context, stack string, change func(*Record) (bool, error)) (*Record, error) {
	for conflicts := 0; ; conflicts++ {
		record, err := a.Read(ctx, stack)
		if err != nil {
			return nil, err
		}
		if changed, err := change(record); err != nil || !changed {
			return record, err
		}
		if err = a.save(ctx, record); err == nil {
			return a.share(record), nil
		}
		if !errors.Is(err, store.ErrConflict) || conflicts == maxConflicts {
			return nil, fmt.Errorf("writing the store's %s: %w", a.Store.Locate(Key(stack)), err)
		}
	}
}

func (a Archive) save(ctx context.Context, record *Record) error {
	if record.spent() {
		return a.Store.Delete(ctx, Key(record.Stack), record.stored)
	}
	record.Version = formatVersion
	data, err := encode(record)
	if err != nil {
		return err
	}
	if len(data) > store.MaxObjectSize {
		return fmt.Errorf("it would be larger than the limit of %d MiB", store.MaxObjectSize>>20)
	}
	record.stored, err = a.Store.Write(ctx, Key(record.Stack), data, record.stored)
	return err
}
