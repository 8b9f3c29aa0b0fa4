package auditor_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/dev/audittest"
	"github.com/driftaudit/driftaudit/internal/fakegcp"
)

func expectOutcome(t *testing.T, report *auditor.Report, earlier auditor.Finding, want auditor.Outcome) {
	t.Helper()
	var stored auditor.Finding
	if text, err := json.Marshal(earlier); err != nil || json.Unmarshal(text, &stored) != nil {
		t.Fatal("the finding did not survive JSON:", err)
	}
	if got := report.Outcome(&stored); got != want {
		t.Fatalf("the outcome is %s, want %s; the report has %v", got, want, audittest.Lines(report))
	}
}

func deny(part string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, part) {
			(&fakegcp.Error{Status: http.StatusForbidden, Reason: "forbidden", Message: "denied"}).Write(w)
		}
		return strings.Contains(r.URL.Path, part)
	}
}

// remembering runs the pipeline's audit, with the plan, and returns its one finding.
func remembering(t *testing.T, s *audittest.Scene) auditor.Finding {
	t.Helper()
	s.Remember = true
	report := s.Audit(withPlan)
	if len(report.Findings) != 1 || s.Memory == nil {
		t.Fatalf("got %v, and the memory %s", audittest.Lines(report), s.Memory)
	}
	return report.Findings[0]
}

const wantedAccount = `[{"email": "app-runner@acme-prod.iam.gserviceaccount.com"}]`

func TestAMismatchOutlivesItsPlanUntilTheCloudMeetsIt(t *testing.T) {
	s := audittest.Case(t, "vm-account-dropped-literal")
	first := remembering(t, s)
	scheduled := s.Audit(stateOnly)
	expect(t, scheduled, "high apply_mismatch "+account)
	if f := scheduled.Findings[0]; f.ID != first.ID || f.Fingerprint != first.Fingerprint || f.Cause == nil || scheduled.Stacks[0].Intent[0] != "store" {
		t.Errorf("it is not the same finding: %+v", f)
	}

	s.Intercept = deny("/instances")
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Undecided)
	s.Intercept = nil

	s.EditLive("instances/app", "serviceAccounts", `[{"email": "other@acme-prod.iam.gserviceaccount.com"}]`)
	expect(t, s.Audit(stateOnly), "high apply_mismatch "+account)

	s.EditLive("instances/app", "serviceAccounts", wantedAccount)
	expect(t, s.Audit(stateOnly), "info drift "+account)
	expect(t, s.Audit(stateOnly), "info drift "+account)

	s.EditState(vm, "service_account", wantedAccount)
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Cleared)
	if s.Memory != nil {
		t.Errorf("left in memory: %s", s.Memory)
	}
}

func TestALaterPlanThatEchoesStateProvesNothing(t *testing.T) {
	s := audittest.Case(t, "vm-account-dropped")
	first := remembering(t, s)
	s.Plan = audittest.Case(t, "vm-account-dropped-long-ago").Plan
	s.EditWritten(vm, "service_account.0.email", `{"references": ["local.email"]}`)
	expectOutcome(t, s.Audit(withPlan), first, auditor.StillOpen)
	s.EditWritten(vm, "service_account", "") // it may have become a dynamic block
	expectOutcome(t, s.Audit(withPlan), first, auditor.StillOpen)
	s.WriteCode(`resource "google_compute_instance" "app" {}`)
	expectOutcome(t, s.Audit(withPlan|withCode), first, auditor.Cleared)
}

func TestANewerPlanCanProveAnotherIntent(t *testing.T) {
	s := audittest.Case(t, "firewall-range-lingers-refreshed")
	first := remembering(t, s)
	s.EditChange(rule, "actions", `["no-op"]`, "before", s.Attributes(rule).Raw, "after", s.Attributes(rule).Raw)
	expectOutcome(t, s.Audit(withPlan), first, auditor.StillOpen)
	s.EditWritten(rule, "source_ranges", `{"constant_value": ["10.0.0.0/24"]}`)
	expectOutcome(t, s.Audit(withPlan), first, auditor.Cleared)
}

func TestAFindingFollowsItsResourceThroughAMoveAndEndsWithIt(t *testing.T) {
	s := audittest.Case(t, "vm-account-dropped-literal")
	first := remembering(t, s)
	s.EditStateFile(s.Block(vm)+".module", `"module.apps"`)
	expectOutcome(t, s.Audit(stateOnly), first, auditor.StillOpen)

	s.Options.Ignore = []auditor.IgnoreRule{{Field: "service_account", Reason: "known"}}
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Accepted)
	s.Options.Ignore = nil

	whole := s.State
	s.EditState(vm, "name", "null")
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Undecided)
	s.State = []byte("{")
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Undecided)
	s.State = whole
	expectOutcome(t, s.Audit(stateOnly), first, auditor.StillOpen)

	other := s.Stack(stateOnly)
	other.Name = "other"
	expectOutcome(t, s.Run(other), first, auditor.Undecided)

	s.EditStateFile("resources", "[]")
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Removed)
}

func TestAnEmptyStateOfAnotherLineageClosesNothing(t *testing.T) {
	for _, name := range []string{"vm-account-dropped", "estate-changed-by-hand"} {
		s := audittest.Case(t, name)
		s.Remember = true
		first, whole := s.Audit(withPlan).Findings[0], s.State
		s.State = []byte(`{"version": 4, "serial": 1, "lineage": "new", "resources": []}`)
		report := s.Audit(stateOnly)
		expect(t, report, "unchecked")
		expectOutcome(t, report, first, auditor.Undecided)
		s.State = whole
		expectOutcome(t, s.Audit(stateOnly), first, auditor.StillOpen)
	}
}

func TestSurvivingProjectMetadataIsRememberedWithoutItsValues(t *testing.T) {
	const metadata = "google_compute_project_metadata.tools"
	s := audittest.Case(t, "estate-every-type")
	s.Plan = []byte(`{"format_version": "1.2", "resource_changes": [{"address": "` + metadata + `", "mode": "managed", "type": "google_compute_project_metadata",
		"name": "tools", "change": {"actions": ["delete"], "before": ` + s.Attributes(metadata).Raw + `}}]}`)
	s.EditStateFile(s.Block(metadata), "")
	first := remembering(t, s)
	expectOutcome(t, s.Audit(stateOnly), first, auditor.StillOpen)
	if strings.Contains(string(s.Memory), "canary") {
		t.Errorf("stored: %s", s.Memory)
	}
}

func TestSensitiveIntentIsKeptAsAKeyedHash(t *testing.T) {
	s := audittest.Case(t, "vm-account-kept")
	s.EditChange(vm, "after.metadata", `{"token": "canary-wanted"}`)
	first := remembering(t, s)
	if strings.Contains(string(s.Memory), "canary") || !strings.Contains(string(s.Memory), `"hash"`) {
		t.Fatalf("stored: %s", s.Memory)
	}
	s.EditLive("instances/app", "metadata.items", `[{"key": "token", "value": "canary-wrong"}]`)
	wrong := s.Audit(stateOnly)
	expect(t, wrong, "medium apply_mismatch "+vm+" metadata.token")
	if wrong.Findings[0].Fingerprint == first.Fingerprint || strings.Contains(everything(t, wrong), "canary") {
		t.Errorf("got %s", everything(t, wrong))
	}
	s.EditLive("instances/app", "metadata.items.0.value", `"canary-wanted"`)
	s.EditState(vm, "metadata", `{"token": "canary-wanted"}`)
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Cleared)
}

func TestASurvivorIsRememberedUntilItIsGone(t *testing.T) {
	s := survivorScene(t)
	first := remembering(t, s)
	expect(t, s.Audit(stateOnly), survivor)
	s.Intercept = deny("/destroyed")
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Undecided)
	s.Intercept = nil
	expectOutcome(t, s.Audit(stateOnly), first, auditor.StillOpen)
	s.Cloud.Delete(audittest.Firewalls + "destroyed")
	expectOutcome(t, s.Audit(stateOnly), first, auditor.Cleared)
}

func TestADestroyThatNeverHappenedIsRememberedUntilAPlanKeepsTheResource(t *testing.T) {
	const destroyed = "google_compute_firewall.destroyed"
	s := survivorScene(t)
	s.AddToState("google_compute_firewall", "destroyed", strings.ReplaceAll(s.Attributes("google_compute_firewall.new").Raw, "moved", "destroyed"))
	first := remembering(t, s)
	expectOutcome(t, s.Audit(stateOnly), first, auditor.StillOpen)
	expectOutcome(t, s.Audit(stateOnly), first, auditor.StillOpen)
	s.EditChange(destroyed, "actions", `["no-op"]`, "after", s.Attributes(destroyed).Raw)
	expectOutcome(t, s.Audit(withPlan), first, auditor.Cleared)
}

func TestAHazardThatCannotShowIsNotCleared(t *testing.T) {
	s := audittest.Case(t, "workload-partner-unspecified")
	partner := s.Audit(withPlan).Findings[0]
	expectOutcome(t, s.Audit(stateOnly), partner, auditor.Undecided)
	s.EditChange(workload, "after.partner", "null")
	expectOutcome(t, s.Audit(withPlan), partner, auditor.Cleared)

	s = audittest.Case(t, "firewall-stays-open-to-world")
	world := s.Audit(stateOnly).Findings[0]
	expectOutcome(t, s.Audit(withPlan), world, auditor.Undecided)
}

// This is version 1 as it was released. It must open in every later version.
func TestStoredIntentOfVersion1Opens(t *testing.T) {
	s := audittest.Case(t, "vm-account-dropped-literal")
	s.Memory = []byte(`{"version":1,"keyed":"c66ae7afd839bd098aea0a5624eaba3a","intents":[{"subject":"ccbf838fe893","path":["service_account","0","email"],"value":"app-runner@acme-prod.iam.gserviceaccount.com",
		"seen":["c66ae7afd839bd098aea0a5624eaba3a","c66ae7afd839bd098aea0a5624eaba3a"],
		"reason":"the plan asked for \"app-runner@acme-prod.iam.gserviceaccount.com\""}]}`)
	expect(t, s.Audit(stateOnly), "high apply_mismatch "+account)
}

func TestUnreadableMemoryIsKeptAndMakesTheStackUnchecked(t *testing.T) {
	for _, stored := range []string{`{"version": 99}`, `{"version": 1, "intents": 7}`, `{}`} {
		s := audittest.Case(t, "vm-account-kept")
		s.Memory = []byte(stored)
		report := s.Audit(stateOnly)
		expect(t, report, "unchecked")
		if string(report.Stacks[0].Memory) != stored {
			t.Errorf("%s became %s", stored, report.Stacks[0].Memory)
		}
	}
}
