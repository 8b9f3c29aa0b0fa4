package gcp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/gcp"
	"github.com/driftaudit/driftaudit/internal/dev/audittest"
	"github.com/driftaudit/driftaudit/internal/dev/tofutest"
)

// planNames reports whether a plan sets out to change the field, to a value that it knows.
func planNames(plan []byte, c change) bool {
	planned := gjson.GetBytes(plan, `resource_changes.#(address=="`+c.address+`").change`)
	if planned.Get("before").Type == gjson.Null {
		return true
	}
	flat := func(side string) map[string]string {
		return leaves([]byte(`{"resources":[{"instances":[{"attributes":` + planned.Get(side).Raw + `}]}]}`))
	}
	field := ". " + c.field
	unknown := func(place string) bool {
		for later := range flat("after_unknown") {
			if below(place, later) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(differing(flat("before"), flat("after")), func(place string) bool { return below(place, field) && !unknown(place) })
}

const placingProvider = `provider "google" {
  project = "acme-prod"
  region  = "us-central1"
  zone    = "us-central1-a"
}
`

func TestTheCodeShowsWhateverAPlanShows(t *testing.T) {
	s := everyType(t)
	s.EditCode(`resource "`, placingProvider+`resource "`)
	folder := realProvider(t, s)
	baseline := folder.Refresh(s.State)
	s.State = baseline
	audittest.Expect(t, s.Audit(audittest.WithCode))

	var edits, byPlan, byCode int
	for i, round := range rounds() {
		// After these, the provider refuses to plan at all.
		round = slices.DeleteFunc(round, func(c change) bool { return c.field == "disk[1].type" || c.field == "disk[0].boot" })
		restore := s.Snapshot()
		for _, c := range round {
			s.EditLive(c.answer, c.edits...)
		}
		s.State = baseline
		earlier := s.Audit(audittest.WithCode).Findings
		s.State = folder.Refresh(baseline)
		plan, report := folder.Plan("-refresh=false"), s.Audit(audittest.WithCode)
		for _, c := range round {
			named := slices.ContainsFunc(report.Findings, func(f auditor.Finding) bool {
				return f.Address == c.address && (below(c.field, f.Field) || f.Kind == auditor.Missing)
			})
			planned := planNames(plan, c)
			if planned && !named {
				t.Errorf("round %d: the plan names %s %s, and the audit does not", i, c.address, c.field)
			}
			edits, byPlan, byCode = edits+1, byPlan+count(planned), byCode+count(named)
		}
		for _, f := range report.Findings {
			at := slices.IndexFunc(earlier, func(before auditor.Finding) bool { return before.ID == f.ID })
			switch {
			case f.Kind == auditor.Hazard:
			case at < 0:
				t.Errorf("round %d: only after the refresh: %s %s: %s", i, f.Address, f.Field, f.Message)
			case earlier[at].Severity != f.Severity:
				t.Errorf("round %d: %s %s was %s, and is %s once state has absorbed it", i, f.Address, f.Field, earlier[at].Severity, f.Severity)
			}
		}
		restore()
	}
	t.Logf("of %d absorbed edits, the plan names %d and the audit %d", edits, byPlan, byCode)
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func TestOmissionsFollowTheProvidersSchema(t *testing.T) {
	folder := tofutest.Google(t, everyType(t).URL, tofutest.Files{})
	schemas := gjson.GetBytes(folder.Run("providers", "schema", "-json"), "provider_schemas.*.resource_schemas").Map()
	for _, audited := range gcp.Types() {
		for _, c := range audited.Coverage {
			steps := strings.Split(c.Path, ".")
			block := schemas[audited.Name].Get("block")
			for _, step := range steps[:len(steps)-1] {
				block = block.Get("block_types." + step + ".block")
			}
			attribute := block.Get("attributes." + steps[len(steps)-1])
			if c.Rule == nil || c.Rule.StateOnly || !attribute.Exists() || audited.Omitted.AllComputed { // the schema's JSON does not say which blocks are computed
				continue
			}
			if ours := slices.Contains(strings.Fields(audited.Omitted.Computed), c.Path); ours != attribute.Get("computed").Bool() {
				t.Errorf("%s: %s is computed in the table: %t, and in the schema: %t", audited.Name, c.Path, ours, !ours)
			}
		}
	}
}
