package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/driftaudit/driftaudit/internal/alerting/store"
)

// StateLineage is the digest of the lineage of the stack's state, or "". A record of version 1 has it only in its stored intent.
func (r *Record) StateLineage() string {
	return cmp.Or(r.Lineage, gjson.GetBytes(r.Memory, "keyed").String())
}

// Renamed returns a copy of the record for a stack's new name.
func (r *Record) Renamed(name string) *Record {
	renamed := *r
	renamed.Stack, renamed.FirstName, renamed.MovedTo, renamed.stored = name, cmp.Or(r.FirstName, r.Stack), "", ""
	renamed.Retired = time.Time{}
	renamed.Open, renamed.Accepted = maps.Clone(r.Open), maps.Clone(r.Accepted)
	for id, open := range renamed.Open {
		open.Finding.Stack = name
		renamed.Open[id] = open
	}
	for id, acceptance := range renamed.Accepted {
		acceptance.Finding.Stack = name
		renamed.Accepted[id] = acceptance
	}
	renamed.Closed = slices.Clone(r.Closed)
	for i := range renamed.Closed {
		renamed.Closed[i].Finding.Stack = name
	}
	return &renamed
}

// Move gives a stack's history to its new name, and returns that record. The old one is marked first,
// so that no other process takes its stack for removed, and any of them can finish the move.
func (a Archive) Move(ctx context.Context, from, to string) (*Record, error) {
	old, err := a.Update(ctx, from, func(record *Record) (bool, error) {
		unmarked := record.Run != "" && record.MovedTo == ""
		record.MovedTo = cmp.Or(record.MovedTo, to)
		return unmarked, nil
	})
	if err != nil {
		return nil, err
	}
	moved, err := a.Update(ctx, old.MovedTo, func(record *Record) (bool, error) {
		if record.Run != "" || old.Run == "" {
			return false, nil
		}
		*record = *old.Renamed(old.MovedTo)
		return true, nil
	})
	if err != nil || old.Run == "" {
		return moved, err
	}
	if err := a.Store.Delete(ctx, Key(from), old.stored); err != nil && !errors.Is(err, store.ErrConflict) {
		return nil, fmt.Errorf("removing the store's %s: %w", a.Store.Locate(Key(from)), err)
	}
	return moved, nil
}
