package gcp_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/gcp"
	"github.com/driftaudit/driftaudit/internal/fields"
)

// providerSchema maps each type to its attributes' paths and types. It is
// `terraform providers schema -json` of provider 7.33.0, cut down.
func providerSchema(t *testing.T) map[string]map[string]string {
	t.Helper()
	text, err := os.ReadFile("testdata/schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema map[string]map[string]string
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	return schema
}

func within(path, block string) bool { return path == block || strings.HasPrefix(path, block+".") }

func TestEveryAttributeIsAuditedOrExcused(t *testing.T) {
	schema := providerSchema(t)
	if len(schema) != len(gcp.Types()) {
		t.Errorf("the schema has %d types, and the tables %d", len(schema), len(gcp.Types()))
	}
	for _, audited := range gcp.Types() {
		if len(schema[audited.Name]) == 0 {
			t.Errorf("%s is not in the schema", audited.Name)
		}
		for path := range schema[audited.Name] {
			identifies := slices.ContainsFunc(audited.Keys, func(key string) bool { return within(path, key) })
			if !identifies && !slices.ContainsFunc(audited.Coverage, func(c fields.Coverage) bool {
				return c.Path == path || c.Excuse != "" && within(path, c.Path)
			}) {
				t.Errorf("%s: %s is neither audited nor excused", audited.Name, path)
			}
		}
	}
}

// A misspelled path would be taken for an attribute that an older state lacks, and never compared.
func TestTablesNameOnlyRealAttributes(t *testing.T) {
	notInEveryVersion := []string{"enable_flow_logs", "deletion_policy", "timeouts"}
	schema := providerSchema(t)
	for _, audited := range gcp.Types() {
		paths := slices.Collect(maps.Keys(schema[audited.Name]))
		for _, c := range audited.Coverage {
			if !slices.Contains(notInEveryVersion, c.Path) && !slices.ContainsFunc(paths, func(path string) bool { return within(path, c.Path) }) {
				t.Errorf("%s has no attribute %s", audited.Name, c.Path)
			}
		}
	}
}
