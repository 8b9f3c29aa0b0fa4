package demo

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/statuspage"
)

const (
	replayedHours = 24
	hoursPerApply = 4
)

// Replay makes a day of hourly audits. The audits are real and the clock is not: between
// them the stacks are applied one by one, a rule is switched off and on again, and the hand edit is made.
func Replay(ctx context.Context) (*Live, error) {
	e, err := start()
	if err != nil {
		return nil, err
	}
	live := &Live{estate: e}
	snapshot, err := e.replay(ctx)
	if live.snapshot.Store(&snapshot); err != nil {
		live.Close()
		return nil, err
	}
	return live, nil
}

func (e *estate) replay(ctx context.Context) (statuspage.Snapshot, error) {
	snapshot := statuspage.Snapshot{FirstSeen: map[string]time.Time{}, Steps: map[string][]history.Step{}}
	edits := map[int]func() error{
		14:                       func() error { return e.patch(egressRule, `{"disabled": true}`) },
		9:                        func() error { return e.patch(egressRule, `{"disabled": false}`) },
		int(editAge / time.Hour): e.openToTheWorld,
	}
	now := time.Now()
	for hour := range replayedHours {
		hoursAgo := replayedHours - 1 - hour
		if edit := edits[hoursAgo]; edit != nil {
			if err := edit(); err != nil {
				return snapshot, err
			}
		}
		report, err := e.audit(ctx, min(1+hour/hoursPerApply, len(e.stacks)))
		if err != nil {
			return snapshot, err
		}
		record(&snapshot, report, now.Add(-time.Duration(hoursAgo)*time.Hour))
	}
	for _, stack := range e.stacks {
		snapshot.Stacks = append(snapshot.Stacks, statuspage.Freshness{Name: stack.Name, LastComplete: now})
	}
	return snapshot, nil
}

func record(snapshot *statuspage.Snapshot, report *auditor.Report, at time.Time) {
	if snapshot.Report != nil {
		for _, earlier := range snapshot.Report.Findings {
			if outcome := report.Outcome(&earlier); outcome == auditor.Cleared {
				snapshot.Resolved = slices.Insert(snapshot.Resolved, 0, statuspage.Resolved{Finding: earlier, Time: at, Outcome: outcome})
				delete(snapshot.FirstSeen, earlier.ID)
			}
		}
	}
	show(snapshot, report, at)
	snapshot.AuditedAt = at
	snapshot.History = append(snapshot.History, snapshot.Sample())
}

func show(snapshot *statuspage.Snapshot, report *auditor.Report, at time.Time) {
	snapshot.Report, snapshot.FirstSeen, snapshot.Steps = report, maps.Clone(snapshot.FirstSeen), maps.Clone(snapshot.Steps)
	for _, finding := range report.Findings {
		if _, seen := snapshot.FirstSeen[finding.ID]; !seen {
			snapshot.FirstSeen[finding.ID] = at
			snapshot.Steps[finding.ID] = []history.Step{{Time: at, What: "first seen", By: cmp.Or(finding.ChangedBy, &auditor.ChangedBy{}).Principal}}
			snapshot.Resolved = slices.DeleteFunc(slices.Clone(snapshot.Resolved), func(r statuspage.Resolved) bool { return r.Finding.ID == finding.ID })
		}
	}
}
