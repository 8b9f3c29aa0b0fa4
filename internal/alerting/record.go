package alerting

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
)

// record writes a report into each record that the run answers for, which queues its alerts.
func (s *Service) record(ctx context.Context, before *recollection, report *auditor.Report) ([]*history.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	run := &history.Run{
		ID: rand.Text(), Time: time.Now().UTC(), UncheckedAfter: s.config.UncheckedAfter,
		Partial: before.options.ChangedOnly, IgnoreReasons: map[string]string{},
		Outcome: report.Outcome,
	}
	for _, destination := range s.Destinations {
		run.Routes = append(run.Routes, destination.Route)
	}
	for i := range report.Ignored {
		run.IgnoreReasons[report.Ignored[i].ID] = report.Ignored[i].IgnoreReason
	}
	seen := observations(before, report)
	records, errs := inParallel(slices.Sorted(maps.Keys(before.records)), func(stack string) (*history.Record, error) {
		return s.archive.Update(ctx, stack, func(record *history.Record) (bool, error) {
			return record.Observe(run, seen[stack], before.records[stack])
		})
	})
	return slices.DeleteFunc(records, func(record *history.Record) bool { return record == nil }), summarize(errs)
}

// observations deals a report out to the records.
func observations(before *recollection, report *auditor.Report) map[string]*history.Observation {
	seen := map[string]*history.Observation{}
	of := func(stack string) *history.Observation {
		if seen[stack] == nil {
			seen[stack] = &history.Observation{}
		}
		return seen[stack]
	}
	for stack := range before.records {
		of(stack).Retired = before.retired[stack]
	}
	for _, stack := range before.options.Stacks {
		of(stack.Name).Planned = stack.Plan != nil
		if lineage, loaded := before.lineages.Load(stack.Name); loaded {
			of(stack.Name).Lineage = lineage.(string)
		}
	}
	for _, stack := range report.Stacks {
		of(stack.Name).Memory, of(stack.Name).Trail = stack.Memory, stack.Trail
	}
	for _, finding := range report.Findings {
		owner := of(ownerOf(&finding))
		owner.Findings = append(owner.Findings, finding)
	}
	for _, unchecked := range report.Unchecked {
		of(unchecked.Stack).Unchecked = append(of(unchecked.Stack).Unchecked, unchecked)
	}
	return seen
}

// summarize keeps the first few errors, since a store that fails does so for every stack.
func summarize(errs []error) error {
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	const shown = 3
	if len(errs) > shown {
		errs = append(errs[:shown], fmt.Errorf("and %d more", len(errs)-shown))
	}
	return errors.Join(errs...)
}
