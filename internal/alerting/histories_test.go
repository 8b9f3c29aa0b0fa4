package alerting

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/dev/audittest"
	"github.com/driftaudit/driftaudit/internal/dev/tofutest"
	"github.com/driftaudit/driftaudit/internal/fakegcp"
)

var historyCount = flag.Int("histories", 40, "how many seeds TestRandomHistories runs")

// sources are a rule's possible ranges, which differ from the first by low, medium, high and critical findings.
var sources = []string{`["10.3.0.0/24"]`, `["10.3.0.0/24","10.3.0.7/32"]`, `["10.3.0.0/25"]`, `["10.0.0.0/8"]`, `["0.0.0.0/0"]`}

// providers are with and without a project, which is what lets the cloud be asked for a rule that state lacks.
var providers = []string{"", "provider \"google\" { project = \"acme-prod\" }\n"}

// gone stands for a rule that the cloud, or state, does not have.
const gone = ""

// model is one firewall rule in its three views, and what the audits have made of it.
type model struct {
	code, state, cloud string
	denied             bool
	serial             int
	// seen holds the cloud at the last audit that reported each open finding, and wanted what state had when it opened.
	seen, wanted map[string]string
}

// step does one random thing, and says what.
func (m *model) step(dice *rand.Rand) string {
	source := sources[dice.IntN(len(sources))]
	switch roll := dice.IntN(12); {
	case roll < 3:
		m.cloud = source
		return "edit to " + source
	case roll < 4:
		m.cloud = gone
		return "delete"
	case roll < 7 && m.state != gone:
		m.state, m.serial = m.cloud, m.serial+1
		return "refresh"
	case roll < 9:
		m.state, m.cloud, m.serial = m.code, m.code, m.serial+1
		return "apply"
	case roll < 11:
		if m.code = source; roll == 9 && m.cloud != gone {
			m.code = m.cloud
		}
		return "write " + m.code
	default:
		m.denied = !m.denied
		return fmt.Sprint("denied: ", m.denied)
	}
}

// stage lays the model out in a scene.
func (m *model) stage(s *audittest.Scene, state, rule []byte, code string) {
	s.State = state
	s.AddToState("google_compute_project_metadata", "other", `{"project": "acme-prod", "metadata": {}}`) // so that state is never empty
	s.EditStateFile("serial", fmt.Sprint(m.serial))
	if m.state == gone {
		s.EditStateFile("resources.0", "")
	} else {
		s.EditState("google_compute_firewall.web", "source_ranges", m.state)
	}
	if s.Cloud.Put(audittest.Firewalls+"web", rule); m.cloud == gone {
		s.Cloud.Delete(audittest.Firewalls + "web")
	} else {
		s.EditLive("firewalls/web", "sourceRanges", m.cloud)
	}
	s.WriteCode(strings.Replace(code, sources[0], m.code, 1) + `resource "google_compute_project_metadata" "other" { metadata = {} }`)
}

func (m *model) checkClosed(before, after *history.Record, withCode bool) string {
	for _, closed := range after.Closed {
		switch id := closed.Finding.ID; {
		case !closed.Time.After(before.Observed) || closed.Finding.Severity == auditor.Info:
		case closed.Finding.Kind == history.Unchecked, closed.Reason == history.Removed && m.state == gone:
		case m.denied && closed.Reason != history.Adopted:
			return "a failed read closed a finding"
		case closed.Reason == history.Cleared && m.seen[id] == m.cloud && closed.Finding.Resource != "": // without a resource, the cloud was not asked
			return "it was cleared, and the cloud is unchanged"
		case closed.Reason == history.Adopted && (!withCode || m.code != m.cloud):
			return "it was adopted, and the code does not ask for it"
		case closed.Reason == history.Removed, closed.Reason == history.Absorbed && (withCode || closed.Finding.Severity.Rank() >= auditor.High.Rank()):
			return fmt.Sprint("a finding that is ", closed.Finding.Severity, " closed as ", closed.Reason)
		}
	}
	return ""
}

// check returns what is untrue about the record of an audit.
func (m *model) check(before, after *history.Record, report *auditor.Report, withCode bool) string {
	if untrue := m.checkClosed(before, after, withCode); untrue != "" {
		return untrue
	}
	for _, f := range report.Findings {
		earlier := before.Open[f.ID].Finding // while state is behind, it still holds an edit, and not what was wanted
		if m.seen[f.ID] = m.cloud; earlier.Severity.Rank() <= auditor.Info.Rank() && earlier.Basis != auditor.StateBehind {
			m.wanted[f.ID] = m.state
		}
	}
	for id, open := range after.Open {
		fixed := m.cloud == m.state && m.cloud != gone && (withCode && m.cloud == m.code || !withCode && (m.cloud == m.wanted[id] || open.Finding.Kind == auditor.Missing))
		if fixed && !m.denied && open.Finding.Severity != auditor.Info {
			return "it is fixed, and still open: " + open.Finding.Message
		}
	}
	return ""
}

func TestRandomHistories(t *testing.T) {
	s := audittest.Case(t, "firewall-plan-superseded")
	state, rule, code := s.State, s.Cloud.Get(audittest.Firewalls+"web"), tofutest.Read(t, s.Dir, "main.tf")
	var m *model
	s.Intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		if m.denied {
			(&fakegcp.Error{Status: http.StatusForbidden}).Write(w)
		}
		return m.denied
	}
	reasons := map[history.Reason]int{}
	for seed := range *historyCount {
		dice, mode := rand.New(rand.NewPCG(uint64(seed), 0)), []audittest.Mode{audittest.StateOnly, audittest.WithCode}[seed%2]
		cfg := &config.Config{Store: t.TempDir(), UncheckedAfter: 3, Stacks: []config.Stack{{Name: "main"}}}
		m = &model{code: sources[0], state: sources[0], cloud: sources[0], seen: map[string]string{}, wanted: map[string]string{}}
		record, story := &history.Record{}, []string{}
		for range 16 {
			m.stage(s, state, rule, providers[seed/2%2]+code)
			next, report := auditAfterARestart(t, cfg, s.Stack(mode))
			story = append(story, fmt.Sprint("  audit: ", audittest.Lines(report)))
			if untrue := m.check(record, next, report, mode == audittest.WithCode); untrue != "" {
				t.Errorf("seed %d: %s\n%s", seed, untrue, strings.Join(story, "\n"))
				break
			}
			for record = next; dice.IntN(3) > 0; {
				story = append(story, m.step(dice))
			}
		}
		for _, closed := range record.Closed {
			reasons[closed.Reason]++
		}
	}
	if min(reasons[history.Cleared], reasons[history.Adopted], reasons[history.Absorbed]) == 0 {
		t.Errorf("the histories are too tame: %v", reasons)
	}
}

func auditAfterARestart(t *testing.T, cfg *config.Config, stack auditor.Stack) (*history.Record, *auditor.Report) {
	t.Helper()
	alerts, err := New(cfg, Options{Notify: true})
	if err != nil {
		t.Fatal(err)
	}
	result, err := alerts.Audit(t.Context(), auditor.Options{Stacks: []auditor.Stack{stack}}, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	record, err := alerts.archive.Read(t.Context(), stack.Name)
	if err = cmp.Or(err, result.StoreErr); err != nil {
		t.Fatal(err)
	}
	return record, result.Report
}
