package notify

import (
	"encoding/json"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/output"
)

const (
	// Alertmanager resolves an alert that is not renewed in time, which would read as an all-clear
	// just when driftaudit is down. Real ends are always sent, so this can outlast even a weekly job.
	minAlertLife  = 8 * 24 * time.Hour
	testAlertLife = 5 * time.Minute
)

type postableAlert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

type alertmanager struct{ schedule config.Schedule }

func alertsURL(base *url.URL) *url.URL {
	const path = "/api/v2/alerts"
	if strings.HasSuffix(base.Path, path) {
		return base
	}
	return base.JoinPath(path)
}

// compose ends the alerts that the events replace or resolve, and renews all that are firing.
func (a alertmanager) compose(delivery history.Delivery) ([]message, error) {
	type identity struct {
		id     string
		labels history.Labels
	}
	now := time.Now().UTC()
	var alerts []postableAlert
	places := map[identity]int{}
	// A later word on the same alert replaces an earlier one.
	put := func(finding *auditor.Finding, labels history.Labels, since, until time.Time, reason history.Reason) {
		key := identity{finding.ID, labels}
		if _, known := places[key]; !known {
			places[key], alerts = len(alerts), append(alerts, postableAlert{})
		}
		// Alertmanager refuses an alert that ends before it starts, as one from a faster clock might.
		if since.After(now) {
			since = now
		}
		alerts[places[key]] = postableAlert{alertLabels(finding.ID, labels), annotations(finding, reason), since, until}
	}
	for _, event := range delivery.Events {
		if event.Reason == history.Test {
			put(&event.Finding, history.LabelsOf(&event.Finding), now, now.Add(testAlertLife), "")
		} else if event.Previous != (history.Labels{}) {
			put(&event.Finding, event.Previous, event.Since, now, event.Reason)
		}
	}
	renewedUntil := a.renewedUntil(now)
	for _, open := range delivery.Firing {
		put(&open.Finding, history.LabelsOf(&open.Finding), open.Since, renewedUntil, "")
	}
	if len(alerts) == 0 {
		return nil, nil
	}
	body, err := json.Marshal(alerts)
	return []message{{body: body, events: delivery.Events}}, err
}

func (a alertmanager) renewedUntil(now time.Time) time.Time {
	if thirdRun := a.schedule.Next(a.schedule.Next(a.schedule.Next(now))); thirdRun.Sub(now) > minAlertLife {
		return thirdRun
	}
	return now.Add(minAlertLife)
}

func alertLabels(id string, labels history.Labels) map[string]string {
	return withoutEmpty(map[string]string{
		"alertname": "DriftauditFinding", "finding": id,
		"stack": labels.Stack, "kind": string(labels.Kind), "severity": string(labels.Severity),
	})
}

func annotations(finding *auditor.Finding, ended history.Reason) map[string]string {
	description := valueLines(finding)
	for _, note := range output.Notes(finding) {
		description = append(description, note.Label+": "+strings.TrimSpace(note.Text+note.Code+" "+note.Link))
	}
	return withoutEmpty(map[string]string{
		"summary": output.Printable(finding.Message), "description": strings.Join(description, "\n"),
		"address": output.Printable(finding.Address), "resource": output.Printable(finding.Resource),
		"field": output.Printable(finding.Field), "ended": string(ended),
	})
}

func withoutEmpty(m map[string]string) map[string]string {
	maps.DeleteFunc(m, func(_, value string) bool { return value == "" })
	return m
}

// valueLines gives intent, state and cloud one line each.
func valueLines(finding *auditor.Finding) []string {
	var lines []string
	for _, column := range output.Columns(finding) {
		texts := make([]string, len(column.Lines))
		for i, line := range column.Lines {
			texts[i] = line.Text
		}
		lines = append(lines, column.Title+": "+strings.Join(texts, ", "))
	}
	return lines
}
