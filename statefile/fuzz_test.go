package statefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/statefile"
)

// recordedFiles returns the file of that name from each recorded case, by path.
func recordedFiles(t testing.TB, name string) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../testdata/cases/*/" + name)
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases", err)
	}
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

// addSmallest seeds f with the recorded files that are short enough to mutate quickly.
func addSmallest(f *testing.F, name string) {
	for _, text := range recordedFiles(f, name) {
		if len(text) < 10<<10 {
			f.Add(text)
		}
	}
}

func FuzzReadState(f *testing.F) {
	addSmallest(f, "terraform.tfstate")
	f.Add(`{"format_version": "1.0", "values": {"root_module": {"child_modules": [{"address": "module.a[0]", "resources": [
		{"address": "module.a[0].google_a.b", "mode": "managed", "type": "google_a", "name": "b", "values": {"c": 1}, "sensitive_values": {"c": true}}]}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		state, err := statefile.ReadState(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, resource := range tf.Open(state.Sealed).Resources {
			_, _ = resource.Values()
			resource.Path()
		}
		if _, err := statefile.ReadState(strings.NewReader(text[:strings.LastIndex(text, "}")])); err == nil {
			t.Error("the state is still accepted when it is cut short")
		}
	})
}

func FuzzReadPlan(f *testing.F) {
	addSmallest(f, "plan.json")
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := statefile.ReadPlan(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, change := range tf.Open(plan.Sealed).Changes {
			followAll(tf.Open(plan.Sealed).Configuration.Written(&change.Object, &tf.State{}))
		}
		if _, err := statefile.ReadState(strings.NewReader(text)); err == nil {
			t.Error("a plan is also accepted as a state")
		}
	})
}

// followAll resolves every reference in a block.
func followAll(written tf.Written) {
	if written.Block == nil {
		return
	}
	for name := range written.Block.Arguments {
		written.Get(name)
	}
	for name := range written.Block.Blocks {
		written.Get(name)
	}
}
