package alerting

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/output"
)

const (
	shortestPrefix = 4
	maxReason      = 1000
)

// Refusal is a request to accept, or to undo that, which is itself at fault. Nothing was changed.
type Refusal struct{ error }

func refuse(format string, arguments ...any) error { return Refusal{fmt.Errorf(format, arguments...)} }

// offerAcceptance gives the findings that are in the store, or are about to be, the command that accepts them.
func (s *Service) offerAcceptance(report *auditor.Report, before *recollection) {
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Severity != auditor.Info && (s.options.Notify && before.records[history.OwnerOf(f)] != nil || f.Basis == auditor.InHistory) {
			f.Accept = shellescape.QuoteCommand([]string{"driftaudit", "accept", f.ID, "--config", s.options.ConfigFile}) + " --reason 'WHY'"
		}
	}
}

// Acceptances lists those of every stack, oldest first.
func (s *Service) Acceptances(ctx context.Context) ([]history.Acceptance, error) {
	records, err := s.everyRecord(ctx)
	all := []history.Acceptance{}
	for _, record := range records {
		all = slices.AppendSeq(all, maps.Values(record.Accepted))
	}
	slices.SortFunc(all, func(a, b history.Acceptance) int {
		return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Finding.ID, b.Finding.ID))
	})
	return all, err
}

// Accepted is what a call changed.
type Accepted struct {
	Findings []auditor.Finding
	Records  []*history.Record
}

// Accept accepts the findings whose ids begin with the prefixes, and queues their alerts' ends.
func (s *Service) Accept(ctx context.Context, prefixes []string, reason string, until time.Time) (Accepted, error) {
	now := time.Now().UTC()
	switch reason = strings.TrimSpace(reason); {
	case reason == "":
		return Accepted{}, refuse("an acceptance needs a reason")
	case len(reason) > maxReason:
		return Accepted{}, refuse("the reason is longer than the limit of %d bytes", maxReason)
	case !until.IsZero() && until.Before(now):
		return Accepted{}, refuse("the end of the acceptance is in the past")
	}
	return s.changeEach(ctx, prefixes, "open finding", true, func(record *history.Record, id string) bool { return record.Accept(id, reason, until, now) })
}

// Revoke undoes the acceptances whose ids begin with the prefixes.
func (s *Service) Revoke(ctx context.Context, prefixes []string) (Accepted, error) {
	return s.changeEach(ctx, prefixes, "accepted finding", false, (*history.Record).Revoke)
}

// changeEach changes nothing unless each prefix names one finding.
func (s *Service) changeEach(ctx context.Context, prefixes []string, what string, orOpen bool, change func(*history.Record, string) bool) (Accepted, error) {
	records, err := s.everyRecord(ctx)
	if err != nil {
		return Accepted{}, err
	}
	chosen, err := choose(candidates(records, orOpen), prefixes, what)
	if err != nil {
		return Accepted{}, err
	}
	var done Accepted
	byOwner := map[string][]*auditor.Finding{}
	for _, f := range chosen {
		byOwner[history.OwnerOf(f)] = append(byOwner[history.OwnerOf(f)], f)
	}
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		var changed []auditor.Finding
		record, err := s.archive.Update(ctx, owner, func(record *history.Record) (bool, error) {
			changed = nil
			for _, f := range byOwner[owner] {
				if !change(record, f.ID) {
					return false, fmt.Errorf("%s is no longer an %s", f.ID, what)
				}
				changed = append(changed, *f)
			}
			return true, nil
		})
		if err != nil {
			return done, err
		}
		done.Findings, done.Records = append(done.Findings, changed...), append(done.Records, record)
	}
	return done, nil
}

func candidates(records []*history.Record, orOpen bool) (all []*auditor.Finding) {
	for _, record := range records {
		for _, acceptance := range record.Accepted {
			all = append(all, &acceptance.Finding)
		}
		for _, open := range record.Open {
			if orOpen {
				all = append(all, &open.Finding)
			}
		}
	}
	return all
}

func choose(all []*auditor.Finding, prefixes []string, what string) (chosen []*auditor.Finding, err error) {
	if len(prefixes) == 0 {
		return nil, refuse("give the id of an %s", what)
	}
	for _, prefix := range prefixes {
		prefix = strings.ToLower(strings.TrimSpace(prefix))
		matches := slices.DeleteFunc(slices.Clone(all), func(f *auditor.Finding) bool { return !strings.HasPrefix(f.ID, prefix) })
		switch {
		case len(prefix) < shortestPrefix:
			return nil, refuse("%q is too short; give at least %d characters of an id", prefix, shortestPrefix)
		case len(matches) == 0:
			return nil, refuse("no %s has an id that begins with %.40q; the store has only what serve or audit --notify has recorded", what, prefix)
		case len(matches) > 1:
			ids := make([]string, len(matches))
			for i, f := range matches {
				ids[i] = f.ID
			}
			return nil, refuse("%q is ambiguous: it begins %s", prefix, output.SomeOf(slices.Sorted(slices.Values(ids))))
		case matches[0].Kind == history.Unchecked:
			return nil, refuse("%s says that a stack is unchecked, which cannot be accepted", matches[0].ID)
		case !slices.Contains(chosen, matches[0]):
			chosen = append(chosen, matches[0])
		}
	}
	return chosen, nil
}
