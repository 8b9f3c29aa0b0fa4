//go:build unix

package main

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/stacks"
)

func TestAnEstateIsHealthyAndHasItsSize(t *testing.T) {
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "test")
	t.Setenv("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "")
	e, dir := estate{resources: 21, projects: 3, stacks: 2, otherVMs: 4}, t.TempDir()
	cloud, err := e.generate("../../../testdata/cases", dir)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(cloud)
	defer server.Close()
	cfg := &config.Config{Stacks: []config.Stack{{State: filepath.Join(dir, e.stateSource())}}, Unmanaged: true}
	stacks, err := stacks.New(cfg, stacks.Options{Endpoint: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	options, err := stacks.Prepare(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	report, err := auditor.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if !report.Complete || report.Summary.Checked != e.resources || len(report.Stacks) != e.stacks || len(report.Findings) != e.otherVMs {
		t.Errorf("got %+v", report)
	}
	for _, finding := range report.Findings {
		if finding.Kind != auditor.Unmanaged {
			t.Errorf("the estate is not healthy: %+v", finding)
		}
	}
}
