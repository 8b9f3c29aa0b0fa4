package stacks

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/statefile"
)

// The command's stories cover a single run. These tests cover what a daemon needs between runs.

const emptyState = `{"version": 4, "serial": 1, "resources": []}`

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// runs returns a function that prepares the next audit of the stacks, in a folder of the test's own.
func runs(t *testing.T, stacks ...config.Stack) func() []auditor.Stack {
	t.Chdir(t.TempDir())
	r, err := New(&config.Config{Stacks: stacks}, Options{Endpoint: "http://127.0.0.1:1"})
	if err != nil {
		t.Fatal(err)
	}
	return func() []auditor.Stack {
		options, err := r.Prepare(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		return options.Stacks
	}
}

func loadAll(t *testing.T, stack auditor.Stack) *statefile.State {
	t.Helper()
	state, _, err := stack.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestAGlobIsExpandedForEachRun(t *testing.T) {
	next := runs(t, config.Stack{Name: "all", State: "states/*.tfstate"})
	stacks := next()
	if _, _, err := stacks[0].Load(t.Context()); err == nil || stacks[0].Name != "all" {
		t.Fatalf("with no match, %s loads with error %v", stacks[0].Name, err)
	}
	write(t, "states/a.tfstate", emptyState)
	first := loadAll(t, next()[0])
	write(t, "states/b.tfstate", emptyState)
	if stacks = next(); len(stacks) != 2 || stacks[1].Name != "all/b.tfstate" || loadAll(t, stacks[0]) != first {
		t.Errorf("want a's state as it was parsed, and b; got %+v", stacks)
	}
}

func TestAFolderKeepsItsStateUntilItsBackendMoves(t *testing.T) {
	next := runs(t, config.Stack{Name: "app", Dir: "app"})
	write(t, "app/main.tf", "terraform {}\n")
	write(t, "app/terraform.tfstate", emptyState)
	write(t, "app/moved.tfstate", emptyState)
	first := loadAll(t, next()[0])
	if loadAll(t, next()[0]) != first {
		t.Error("an unchanged state was parsed again")
	}
	write(t, "app/main.tf", "terraform {\n  backend \"local\" { path = \"moved.tfstate\" }\n}\n")
	if loadAll(t, next()[0]) == first {
		t.Error("the old state is still audited")
	}
}

func TestStacksWithOneIdentityShareTheirReads(t *testing.T) {
	stacks := runs(t,
		config.Stack{Name: "a", State: "a"}, config.Stack{Name: "b", State: "b"},
		config.Stack{Name: "c", State: "c", Impersonate: "auditor@acme-prod.iam.gserviceaccount.com"})()
	if stacks[0].Cloud != stacks[1].Cloud || stacks[0].Cloud == stacks[2].Cloud {
		t.Errorf("got %+v", stacks)
	}
}

func TestAFolderFollowsAnAddressThatChangesOnlyInItsQuery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, emptyState) }))
	defer server.Close()
	next := runs(t, config.Stack{Name: "app", Dir: "app"})
	loadFrom := func(query string) *statefile.State {
		write(t, "app/main.tf", fmt.Sprintf("terraform {\n  backend \"http\" { address = %q }\n}\n", server.URL+query))
		return loadAll(t, next()[0])
	}
	first := loadFrom("?state=a")
	if loadFrom("?state=a") != first {
		t.Error("an unchanged state was parsed again")
	}
	if loadFrom("?state=b") == first {
		t.Error("the old state is still audited")
	}
}
