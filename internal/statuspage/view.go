package statuspage

import (
	"maps"
	"net/url"
	"slices"
	"strings"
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

	Matching  listing[auditor.Finding]
	Resources [][]auditor.Finding
	Pending   listing[auditor.Finding]
	Gaps      listing[output.Gap]
	Closed    listing[Resolved]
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

type stackRow struct {
	Freshness
	Intent            string
	Checked, Findings int
	Incomplete        bool
}

func newView(snapshot Snapshot, query url.Values) *view {
	v := &view{
		Snapshot: snapshot, Verdict: "No audit has finished yet.", Tone: "unsure", Severities: output.Severities,
		Filter:  filter{auditor.Severity(query.Get("severity")), auditor.Kind(query.Get("kind")), query.Get("stack"), strings.TrimSpace(query.Get("q"))},
		Pending: list(snapshot.Undecided), Closed: list(snapshot.Resolved), Chart: newChart(snapshot.History), Rows: stackRows(snapshot),
	}
	report := snapshot.Report
	if report == nil {
		return v
	}
	v.Coverage, v.Gaps = output.Coverage(report), list(output.Gaps(report))
	v.Verdict, v.Tone = judge(snapshot)

	// A filter whose findings have cleared stays in its menu, or the form would hide that it is set.
	kinds := map[auditor.Kind]bool{v.Filter.Kind: true}
	var matching []auditor.Finding
	for _, finding := range report.Findings {
		kinds[finding.Kind] = true
		if v.Filter.keeps(&finding) {
			matching = append(matching, finding)
		}
	}
	delete(kinds, "")
	v.Kinds, v.Matching = slices.Sorted(maps.Keys(kinds)), list(matching)
	v.Resources = output.ByResource(v.Matching.Shown)
	return v
}

// judge calls a snapshot good only if its report is clean, and nothing else casts doubt on it.
func judge(snapshot Snapshot) (verdict, tone string) {
	verdict, tone = output.Verdict(snapshot.Report), "good"
	if !snapshot.Report.Complete {
		tone = "unsure"
	}
	switch {
	case slices.ContainsFunc(snapshot.Stacks, func(stack Freshness) bool { return stack.Stale }):
		verdict, tone = verdict+" Some results are stale.", "unsure"
	case len(snapshot.Problems) > 0:
		verdict, tone = verdict+" driftaudit itself has a problem.", "unsure"
	case len(snapshot.Undecided) > 0:
		verdict, tone = verdict+" Some earlier findings are still open.", "unsure"
	}
	if slices.ContainsFunc(snapshot.Report.Findings, func(f auditor.Finding) bool { return f.Severity != auditor.Info }) {
		tone = "bad"
	}
	return verdict, tone
}

func stackRows(snapshot Snapshot) []stackRow {
	rows := map[string]*stackRow{}
	row := func(name string) *stackRow {
		if rows[name] == nil {
			rows[name] = &stackRow{Freshness: Freshness{Name: name}, Incomplete: true}
		}
		return rows[name]
	}
	for _, stack := range snapshot.Stacks {
		row(stack.Name).Freshness = stack
	}
	if report := snapshot.Report; report != nil {
		for _, stack := range report.Stacks {
			r := row(stack.Name)
			r.Intent, r.Checked, r.Incomplete = strings.Join(stack.Intent, ", "), stack.Checked, false
		}
		for _, finding := range report.Findings {
			row(finding.Stack).Findings++
		}
		for _, item := range report.Unchecked {
			row(item.Stack).Incomplete = true
		}
	}
	delete(rows, "")
	var sorted []stackRow
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		sorted = append(sorted, *rows[name])
	}
	return sorted
}

// filter is the form above the findings. An empty part keeps everything.
type filter struct {
	Severity auditor.Severity // the least
	Kind     auditor.Kind
	Stack    string
	Text     string
}

func (f filter) IsSet() bool { return f != filter{} }

func (f filter) keeps(finding *auditor.Finding) bool {
	searched := strings.Join([]string{finding.Address, finding.Resource, finding.Field, finding.Message}, " ")
	return finding.Severity.Rank() >= f.Severity.Rank() &&
		(f.Kind == "" || finding.Kind == f.Kind) &&
		(f.Stack == "" || output.Printable(finding.Stack) == f.Stack) &&
		strings.Contains(strings.ToLower(searched), strings.ToLower(f.Text))
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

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
