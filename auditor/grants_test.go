package auditor_test

import (
	"fmt"
	"testing"

	"github.com/driftaudit/driftaudit/internal/dev/audittest"
)

const (
	member  = "google_project_iam_member.ci"
	binding = "google_project_iam_binding.viewers"
	policy  = "projects/acme-prod:getIamPolicy"
)

func TestResourcesThatFightOverARole(t *testing.T) {
	grant := func(members string) string {
		return `{"project": "acme-prod", "role": "roles/compute.viewer", "condition": [], ` + members + `}`
	}
	const sre = `"group:sre@example.com"`
	for _, test := range []struct {
		why, form, attributes string
		want                  []string
	}{
		{"a second binding that loses", "binding", grant(`"members": ["user:b@example.com"]`), []string{"high hazard %s role", "high drift %s members"}},
		{"a second binding that agrees", "binding", grant(`"members": [` + sre + `]`), one("low hazard %s role")},
		{"a member that the binding lists", "member", grant(`"member": ` + sre), one("low hazard %s role")},
		{"the project by its number", "member", `{"project": "415104041262", "role": "roles/compute.viewer", "member": ` + sre + `}`, one("low hazard %s role")},
		{"the role under a condition", "binding", `{"project": "acme-prod", "role": "roles/compute.viewer", "members": [], "condition": [{"title": "t", "expression": "true"}]}`, nil},
		{"another role", "binding", `{"project": "acme-prod", "role": "roles/browser", "members": []}`, nil},
	} {
		t.Run(test.why, func(t *testing.T) {
			s := audittest.Case(t, "iam-binding-evicts-member")
			s.EditStateFile(s.Block(member), "")
			s.AddToState("google_project_iam_"+test.form, "other", test.attributes)
			var want []string
			for _, line := range test.want {
				want = append(want, fmt.Sprintf(line, "google_project_iam_"+test.form+".other"))
			}
			expect(t, s.Audit(stateOnly), want...)
		})
	}
}

func TestAFightAcrossStatesNamesTheOtherStack(t *testing.T) {
	s := audittest.Case(t, "iam-binding-evicts-member")
	report := s.Run(split(s, member, binding)...)
	expect(t, report, "high drift "+member+" member", "high hazard "+member+" role")
	audittest.Contains(t, report.Findings[1].Message, binding, "stack1")
	if !report.Findings[1].AcrossStacks {
		t.Errorf("got %+v", report.Findings[1])
	}
}

func TestAWholePolicyFightsWithEveryOtherClaim(t *testing.T) {
	s := audittest.Case(t, "iam-binding-evicts-member")
	s.AddToState("google_project_iam_policy", "all", fmt.Sprintf(`{"project": "acme-prod", "policy_data": %q}`, s.Cloud.Get(s.Path(policy))))
	expect(t, s.Audit(stateOnly), "high drift "+member+" member", "high hazard "+member+" role", "low hazard "+binding+" role")
}

func TestDestroyingAnotherClaimIsBlamedForALostGrant(t *testing.T) {
	for _, form := range []string{`"type": "google_project_iam_binding"`, `"type": "google_project_iam_member"`} {
		s := audittest.Case(t, "iam-binding-evicts-member")
		s.EditStateFile(s.Block(binding), "")
		s.EditPlanFile("resource_changes.0", `{"address": "gone.this", "mode": "managed", "name": "this", `+form+`, "change": {"actions": ["delete"], "after": null,
			"before": {"project": "acme-prod", "role": "roles/compute.viewer", "members": ["user:b@example.com"], "member": "user:ci@example.com"}}}`)
		report := s.Audit(withPlan)
		expect(t, report, "high apply_mismatch "+member+" member")
		audittest.Contains(t, report.Findings[0].Message, "destroyed gone.this")
	}
}

func TestADestroyedGrantMustBeGoneUnlessAnotherResourceClaimsIt(t *testing.T) {
	s := audittest.Case(t, "iam-binding-evicts-member")
	s.EditChange(member, "actions", `["delete"]`, "after", "null", "before.member", `"group:sre@example.com"`)
	s.EditStateFile(s.Block(member), "")
	expect(t, s.Audit(withPlan), "info hazard "+binding)
	s.EditChange(member, "before.role", `"roles/owner"`)
	s.EditLive(policy, "bindings.-1", `{"role": "roles/owner", "members": ["group:sre@example.com"]}`)
	expect(t, s.Audit(withPlan), "info hazard "+binding, "high apply_mismatch "+member)
}

func TestAGrantLostWithARecreatedAccountBlamesThePlan(t *testing.T) {
	const logs, email = "google_project_iam_member.logs", "app-runner@acme-prod.iam.gserviceaccount.com"
	s := audittest.Case(t, "estate-clean")
	s.EditLive(policy, `bindings.#(role=="roles/logging.logWriter").members`, `["deleted:serviceAccount:`+email+`?uid=1"]`)
	expect(t, s.Audit(withPlan), "high drift "+logs+" member") // everything was new, so nothing points at the apply

	s.EditChange("google_service_account.app", "actions", `["delete", "create"]`, "before", s.Attributes("google_service_account.app").Raw)
	report := s.Audit(withPlan)
	expect(t, report, "high apply_mismatch "+logs+" member")
	audittest.Contains(t, report.Findings[0].Message, "deleted account", "replaced google_service_account.app")
}
