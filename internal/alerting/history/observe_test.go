package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

var epoch = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func route(name string, least auditor.Severity) Route {
	return Route{Destination: name, MinSeverity: least, Remind: 24 * time.Hour, Covers: func(*auditor.Finding) bool { return true }}
}

func found(severity auditor.Severity, value string) Observation {
	return Observation{Findings: []auditor.Finding{{ID: "f", Stack: "s", Kind: auditor.Drift, Severity: severity, Fingerprint: value}}}
}

var unreadable = Observation{Unchecked: []auditor.Unchecked{{Stack: "s", Reason: "denied"}}}

// timeline feeds runs to one record, which goes through its stored form after each.
type timeline struct {
	t      testing.TB
	record *Record
	routes []Route
	now    time.Time
	runs   int
}

func newTimeline(t testing.TB) *timeline {
	return &timeline{t: t, record: &Record{Stack: "s"}, routes: []Route{route("d", auditor.Medium)}, now: epoch}
}

type step struct {
	seen    Observation
	outcome auditor.Outcome
	after   time.Duration
	partial bool
	want    string // the events, as "status reason"
}

func (l *timeline) observe(s step, start *Record) error {
	l.runs++
	l.now = l.now.Add(s.after)
	run := &Run{
		ID: strconv.Itoa(l.runs), Time: l.now, Routes: l.routes, UncheckedAfter: 3, Partial: s.partial,
		Outcome: func(*auditor.Finding) auditor.Outcome { return cmp.Or(s.outcome, auditor.StillOpen) },
	}
	next := l.copy()
	if _, err := next.Observe(run, &s.seen, start); err != nil {
		return err
	}
	l.record = next
	return nil
}

func (l *timeline) copy() *Record {
	if l.record.Run == "" {
		return &Record{Stack: "s"}
	}
	data, _ := json.Marshal(l.record)
	record, err := decode(data)
	if err != nil {
		l.t.Fatal(err)
	}
	return record
}

func (l *timeline) run(steps ...step) {
	for _, s := range steps {
		if err := l.observe(s, l.record); err != nil {
			l.t.Fatal(err)
		}
	}
}

func (l *timeline) deliver(destination string) string {
	events := slices.Clone(l.record.Due(&Route{Destination: destination}).Events)
	l.record.Delivered(destination, IDs(events))
	var words []string
	for _, event := range events {
		words = append(words, fmt.Sprint(event.Status, " ", event.Reason))
	}
	return strings.Join(words, ", ")
}

func (l *timeline) expect(destination, want string) {
	l.t.Helper()
	if got := l.deliver(destination); got != want {
		l.t.Errorf("after run %d, %s got %q, want %q", l.runs, destination, got, want)
	}
}

func TestLifecycle(t *testing.T) {
	fire := step{seen: found(auditor.High, "a"), want: "firing new"}
	for name, steps := range map[string][]step{
		"fires once and resolves once": {fire, {seen: fire.seen}, {outcome: auditor.Cleared, want: "resolved cleared"}, {outcome: auditor.Cleared}, fire},
		"fires again when worse or changed": {
			fire, {seen: found(auditor.Critical, "a"), want: "firing worse"}, {seen: found(auditor.Critical, "b"), want: "firing changed"},
		},
		"a severity that wavers is no news": {fire, {seen: found(auditor.Medium, "a")}, {seen: fire.seen}},
		"reminds at the interval, also while undecided": {
			fire, {seen: fire.seen, after: 23 * time.Hour}, {seen: fire.seen, after: time.Hour, want: "firing reminder"},
			{seen: fire.seen, after: time.Hour}, {outcome: auditor.Undecided, after: 23 * time.Hour, want: "firing reminder"},
		},
		"absence resolves nothing": {fire, {outcome: auditor.Undecided}, {outcome: auditor.StillOpen}, {seen: fire.seen}},
		"says why it closed": {
			fire, {outcome: auditor.Accepted, want: "resolved ignored"}, fire, {outcome: auditor.Removed, want: "resolved removed"},
			fire, {seen: Observation{Retired: StackRemoved}, want: "resolved stack_removed"},
		},
		"crosses the least severity": {
			{seen: found(auditor.Low, "a")}, fire, {seen: found(auditor.Info, "b"), want: "resolved below_min_severity"}, {outcome: auditor.Cleared},
		},
		"three unchecked runs in a row are an alert": {
			{seen: unreadable}, {seen: unreadable}, {}, {seen: unreadable}, {seen: unreadable}, {seen: unreadable, want: "firing new"},
			{seen: unreadable, outcome: auditor.Removed}, {partial: true}, {want: "resolved cleared"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t)
			for _, s := range steps {
				l.run(s)
				l.expect("d", s.want)
			}
		})
	}
}

func TestAnOutageLosesNothingAndPilesUpLittle(t *testing.T) {
	l := newTimeline(t)
	fire, clean := step{seen: found(auditor.High, "a"), after: 48 * time.Hour}, step{outcome: auditor.Cleared}
	l.run(fire, fire, fire, clean)
	l.expect("d", "firing new, resolved cleared")

	for range 100 {
		l.run(fire, clean)
	}
	if got := l.deliver("d"); strings.Count(got, ",") != maxOwedPerFinding-1 || !strings.HasPrefix(got, "firing") || !strings.HasSuffix(got, "cleared") {
		t.Errorf("got %s", got)
	}
}

func TestDestinationsComeAndGo(t *testing.T) {
	l := newTimeline(t)
	fire := step{seen: found(auditor.High, "a")}
	l.run(fire)
	l.expect("d", "firing new")

	l.routes = []Route{route("added", auditor.Low)}
	l.run(fire, step{outcome: auditor.Cleared})
	l.expect("added", "firing new, resolved cleared")
	l.expect("d", "resolved cleared")

	l.run(fire)
	l.routes[0].Covers = func(*auditor.Finding) bool { return false }
	fire.after = keepUnconfiguredFor + time.Hour
	l.run(fire)
	l.expect("added", "firing new, resolved rerouted")
	if l.record.Ledgers["d"] != nil {
		t.Error("the ledger of a destination that is long gone is kept")
	}
}

func TestAnOvertakenRunUndoesNothing(t *testing.T) {
	l := newTimeline(t)
	l.run(step{seen: found(auditor.High, "a")})
	l.deliver("d")
	start := l.copy()

	pipeline := found(auditor.High, "b")
	pipeline.Planned, pipeline.Memory = true, []byte(`{"intent":1}`)
	l.run(step{seen: pipeline})
	l.expect("d", "firing changed")

	for _, slow := range []step{{outcome: auditor.Cleared}, {seen: found(auditor.High, "a")}, {seen: Observation{Retired: StackRemoved}}} {
		if err := l.observe(slow, start); err != nil || string(l.record.Memory) != `{"intent":1}` {
			t.Fatalf("the stored intent is %s, %v", l.record.Memory, err)
		}
		l.expect("d", "")
	}
	if err := l.observe(step{seen: Observation{Planned: true}}, start); !errors.Is(err, ErrOvertaken) {
		t.Errorf("a second plan on the old intent: %v", err)
	}
}

func TestAPlanIsKeptThoughAnotherRunEndedFirst(t *testing.T) {
	l := newTimeline(t)
	start := l.copy()
	l.run(step{})
	pipeline := found(auditor.High, "a")
	pipeline.Planned, pipeline.Memory = true, []byte(`{"intent":1}`)
	if err := l.observe(step{seen: pipeline}, start); err != nil || l.record.Memory == nil {
		t.Fatalf("the stored intent is %s, %v", l.record.Memory, err)
	}
	l.expect("d", "firing new")
}

func TestStoredIntentWaitsForItsStackToComeBack(t *testing.T) {
	l := newTimeline(t)
	retire := step{seen: Observation{Retired: StackRemoved}}
	l.run(step{seen: Observation{Planned: true, Memory: []byte(`{"intent":1}`)}}, retire)
	if l.record.spent() || l.record.Memory == nil {
		t.Error("the intent went at once")
	}
	retire.after = keepUnconfiguredFor + time.Hour
	if l.run(retire); !l.record.spent() {
		t.Error("the record stays for ever")
	}
}

func TestAPlanIsKeptThoughItsRecordWasDeletedMeanwhile(t *testing.T) {
	l := newTimeline(t)
	l.run(step{})
	start := l.copy()
	l.record = &Record{Stack: "s"} // as a run whose configuration lacks the stack leaves it
	pipeline := found(auditor.High, "a")
	if l.observe(step{seen: pipeline}, start) != nil || l.record.Run != "" {
		t.Fatal("a run without a plan brought the stack back")
	}
	pipeline.Planned, pipeline.Memory = true, []byte(`{"intent":1}`)
	if err := l.observe(step{seen: pipeline}, start); err != nil || l.record.Memory == nil {
		t.Fatalf("the stored intent is %s, %v", l.record.Memory, err)
	}
	l.expect("d", "firing new")
}

func TestAStackThatWasLongIdleStillResolvesWhenRemoved(t *testing.T) {
	l := newTimeline(t)
	retire := step{seen: Observation{Retired: StackRemoved}, after: keepUnconfiguredFor + time.Hour}
	l.run(step{seen: found(auditor.High, "a")})
	l.deliver("d")
	l.run(retire, retire)
	l.expect("d", "resolved stack_removed")
	if !l.record.spent() {
		t.Error("the record stays for ever")
	}
}
