package audittest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
)

// Follow audits with the history of its earlier calls, and fails the test unless a destination
// that hears of all above info is sent just these events, each as "STATUS REASON".
func (s *Scene) Follow(mode Mode, events string) *auditor.Report {
	s.t.Helper()
	stack := s.Stack(mode)
	stack.Memory, stack.History, s.Options.Accepted = s.Record.Memory, s.Record.History(), s.Record.Acceptances()
	report := s.Run(stack)

	route := history.Route{Destination: "test", MinSeverity: auditor.Low, Remind: time.Hour, Covers: func(*auditor.Finding) bool { return true }}
	run := &history.Run{ID: rand.Text(), Time: time.Now(), Routes: []history.Route{route}, UncheckedAfter: 3, Outcome: report.Outcome}
	seen := &history.Observation{Findings: report.Findings, Unchecked: report.Unchecked, Memory: report.Stacks[0].Memory, Trail: report.Stacks[0].Trail}
	if _, err := s.Record.Observe(run, seen, &s.Record); err != nil {
		s.t.Fatal(err)
	}
	var sent []string
	due := s.Record.Due(&route).Events
	for _, event := range due {
		sent = append(sent, fmt.Sprint(event.Status, " ", event.Reason))
	}
	s.Record.Delivered(route.Destination, history.IDs(due))
	if got := strings.Join(sent, ", "); got != events {
		s.t.Fatalf("the alerts are %q, want %q; the findings are %q", got, events, Lines(report))
	}

	stored := must(s.t, json.Marshal)(s.Record) // only what is stored lasts
	s.Record = history.Record{}
	if err := json.Unmarshal(stored, &s.Record); err != nil {
		s.t.Fatal(err)
	}
	return report
}
