package statuspage

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/output"
)

// maxListed bounds each list on the page. The filters and /report.json reach the rest.
const maxListed = 200

// view is a snapshot, arranged for the template.
type view struct {
	Snapshot
	Verdict  string
	Tone     string // "good", "unsure" or "bad"
	Coverage []string

	Filter     filter
	Severities []auditor.Severity
	Kinds      []auditor.Kind
	StackNames []string
	// Linked is set where the URL names a finding that is not shown.
	Linked string

	OpenCount int
	Matching  listing[entry]
	Resources [][]entry
	Gaps      listing[gap]
	Warnings  listing[string]
	Rows      []stackRow
	Chart     *chart
}

type listing[T any] struct {
	Shown       []T
	Total, More int
}

func list[T any](all []T) listing[T] {
	shown := all[:min(len(all), maxListed)]
	return listing[T]{shown, len(all), len(all) - len(shown)}
}

func newView(snapshot Snapshot, query url.Values) *view {
	v := &view{
		Snapshot: snapshot, Verdict: "No audit has finished yet.", Tone: "unsure", Severities: output.Severities,
		Chart: newChart(snapshot.History), Rows: stackRows(&snapshot),
	}
	report := snapshot.Report
	if report == nil {
		return v
	}
	v.Coverage, v.Gaps, v.Warnings, v.Filter = output.Coverage(report), list(gaps(report)), list(report.Warnings), filterOf(query)
	v.Verdict, v.Tone = judge(&snapshot)

	// A filter whose findings have cleared stays in its menu, or the form would hide that it is set.
	kinds, stacks := map[auditor.Kind]bool{v.Filter.Kind: true}, map[string]bool{v.Filter.Stack: true}
	for _, row := range v.Rows {
		stacks[row.Name] = true
	}
	var matching []entry
	for _, e := range entries(&snapshot) {
		if kinds[e.Kind], v.OpenCount = true, v.OpenCount+1; v.Filter.keeps(&e) {
			matching = append(matching, e)
		}
	}
	delete(kinds, "")
	delete(stacks, "")
	v.Kinds, v.StackNames, v.Matching = slices.Sorted(maps.Keys(kinds)), slices.Sorted(maps.Keys(stacks)), list(matching)
	if v.Resources = byResource(v.Matching.Shown); v.Filter.ID != "" && matching == nil {
		v.Linked = snapshot.fateOf(v.Filter.ID)
	}
	return v
}

// judge calls a snapshot good only if its report is clean, and nothing else casts doubt on it.
func judge(snapshot *Snapshot) (verdict, tone string) {
	open := *snapshot.Report
	open.Findings = snapshot.Open()
	verdict, tone = output.Verdict(&open), "good"
	if !open.Complete || len(snapshot.Undecided) > 0 {
		tone = "unsure"
	}
	switch {
	case slices.ContainsFunc(snapshot.Stacks, func(stack Freshness) bool { return stack.Stale }):
		verdict, tone = verdict+" Some results are stale.", "unsure"
	case len(snapshot.Problems) > 0:
		verdict, tone = verdict+" driftaudit itself has a problem.", "unsure"
	}
	if slices.ContainsFunc(open.Findings, func(f auditor.Finding) bool { return f.Severity != auditor.Info }) {
		tone = "bad"
	}
	return verdict, tone
}

func relative(t, now time.Time) string {
	const day = 24 * time.Hour
	var span string
	switch distance := now.Sub(t).Abs(); {
	case distance < time.Minute:
		span = "under a minute"
	case distance < time.Hour:
		span = output.Count(int(distance/time.Minute), "minute")
	case distance < 2*day:
		span = output.Count(int(distance/time.Hour), "hour")
	default:
		span = output.Count(int(distance/day), "day")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}
