package daemon

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting"
	"github.com/driftaudit/driftaudit/internal/lib/bug"
)

// maxLogged is how many unchecked things one audit logs. The status page has them all.
const maxLogged = 20

// auditOnRequest is the only caller of audit, so runs never overlap.
func (d *Daemon) auditOnRequest(ctx context.Context) {
	// What an earlier process left owed must not wait for an audit. That will report a store that fails.
	first := d.setup.Load()
	records, _ := first.alerts.Stored(ctx)
	first.dispatch(records)
	for {
		d.audit(ctx, d.setup.Load())
		select {
		case <-ctx.Done():
			return
		case <-d.requested:
		}
	}
}

func (d *Daemon) audit(ctx context.Context, s *setup) {
	began := time.Now()
	deadline := began.Add(time.Duration(s.config.Timeout))
	d.deadline.Store(&deadline)
	defer d.deadline.Store(nil)

	result := &alerting.Result{}
	err := survive(func() error {
		preparing, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		options, err := s.prepare(preparing)
		if err != nil {
			return err
		}
		audited, err := s.alerts.Audit(ctx, options, deadline)
		if err != nil {
			return err
		}
		result = audited
		return result.StoreErr
	})
	if ctx.Err() != nil {
		return
	}
	took := time.Since(began)
	d.alarm.observe(s, err)
	s.dispatch(result.Records)
	d.status.setProblem("audit", "The last audit failed", err)
	if result.Report != nil {
		d.logReport(result.Report, d.status.setResult(result, s.config.Schedule), took)
	}
	if err != nil {
		d.log.Error("the audit failed", zap.Error(err))
	}
	d.metrics.countAudit(result.Report, err, took)
}

// survive keeps a panic from ending the daemon.
func survive(work func() error) (err error) {
	defer bug.Recover(&err)
	return work()
}

// logReport logs each finding when it first appears, without its values.
func (d *Daemon) logReport(report, previous *auditor.Report, took time.Duration) {
	known, warned := map[string]bool{}, map[string]bool{}
	if previous != nil {
		for i := range previous.Findings {
			known[previous.Findings[i].ID] = true
		}
		for _, warning := range previous.Warnings {
			warned[warning] = true
		}
	}
	for i := range report.Findings {
		if f := &report.Findings[i]; !known[f.ID] {
			d.log.Info("finding", zap.Dict("finding",
				zap.String("id", f.ID), zap.String("kind", string(f.Kind)), zap.String("severity", string(f.Severity)),
				zap.String("stack", f.Stack), zap.String("address", f.Address), zap.String("resource", f.Resource), zap.String("field", f.Field)))
		}
	}
	for _, warning := range report.Warnings {
		if !warned[warning] {
			d.log.Warn("the audit has a warning", zap.String("warning", warning))
		}
	}
	for _, u := range report.Unchecked[:min(len(report.Unchecked), maxLogged)] {
		d.log.Warn("not checked", zap.String("stack", u.Stack), zap.String("address", u.Address), zap.String("reason", u.Reason))
	}
	d.log.Info("audited", zap.Bool("complete", report.Complete), zap.Int("checked", report.Summary.Checked),
		zap.Int("findings", len(report.Findings)), zap.Int("unchecked", len(report.Unchecked)), zap.Duration("duration", took))
}
