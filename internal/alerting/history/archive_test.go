package history

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting/store"
)

// versionOne must stay readable for ever.
const versionOne = `{"version":1,"stack":"s","run":"r","observed":"2027-01-01T00:00:00Z","memory":{"a":1},
"open":{"f":{"finding":{"id":"f","kind":"drift","severity":"high","stack":"s","live":null},"fingerprint":"a","since":"2027-01-01T00:00:00Z"}},
"ledgers":{"d":{"configured":"2027-01-01T00:00:00Z",
"told":{"f":{"stack":"s","kind":"drift","severity":"high","fingerprint":"a","time":"2027-01-01T00:00:00Z"}},
"owed":[{"id":"e","status":"firing","reason":"new","time":"2027-01-01T00:00:00Z","since":"2027-01-01T00:00:00Z","finding":{"id":"f"}}]}}}`

var unusable = map[string]string{
	"":               "corrupt",
	"null":           "corrupt",
	"{}":             "corrupt",
	versionOne[:100]: "corrupt",
	`{"version":1,"stack":"s","run":"r","ledgers":{"d":null}}`:              "corrupt",
	`{"version":1,"stack":"s","run":"r","ledgers":{"d":{"told":{"f":{}}}}}`: "corrupt",
	`{"version":1,"stack":"other","run":"r"}`:                               `of the stack "other"`,
	`{"open":[],"version":99}`:                                              "newer driftaudit",
}

func newArchive(t *testing.T) Archive {
	opened, err := store.Open(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	return Archive{Store: opened}
}

func TestVersionOneIsRead(t *testing.T) {
	l := newTimeline(t)
	var err error
	if l.record, err = decode([]byte(versionOne)); err != nil {
		t.Fatal(err)
	}
	if finding := l.record.Open["f"].Finding; string(finding.Live) != "null" || finding.State != nil {
		t.Errorf("unset and unknown became %q and %q", finding.Live, finding.State)
	}
	l.run(step{seen: found(auditor.High, "a")})
	l.expect("d", "firing new")
}

func TestAnUnusableRecordIsNeverOverwritten(t *testing.T) {
	archive := newArchive(t)
	path := archive.Store.Locate(Key("s"))
	for content, want := range unusable {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := archive.Update(t.Context(), "s", func(*Record) (bool, error) { return true, nil })
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want %q and the path", content, err, want)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%q became %q", content, after)
		}
	}
}

func TestEveryNameHasARecordOfItsOwn(t *testing.T) {
	archive := newArchive(t)
	names := []string{AcrossStacks, "across-stacks", "a/b", "a-b", "A-B", "../up", "caf\xe9", strings.Repeat("long", 200)}
	for _, name := range names {
		_, err := archive.Update(t.Context(), name, func(r *Record) (bool, error) { return r.Observe(&Run{ID: "r", Time: epoch}, &Observation{}, r) })
		if record, readErr := archive.Read(t.Context(), name); err != nil || readErr != nil || record.Run != "r" {
			t.Errorf("%q: %v, %v", name, err, readErr)
		}
	}
	if keys, err := archive.Keys(t.Context()); len(keys) != len(names) {
		t.Errorf("got %q, %v", keys, err)
	}
}

// FuzzRecord holds that whatever is read can be used, and is readable once written back.
func FuzzRecord(f *testing.F) {
	f.Add(versionOne)
	for content := range unusable {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		record, err := decode([]byte(content))
		if err != nil {
			return
		}
		mirror := route("d", auditor.Low)
		mirror.Mirror = true
		seen := found(auditor.Critical, "b")
		run := &Run{ID: "next", Time: epoch, Routes: []Route{mirror}, Outcome: func(*auditor.Finding) auditor.Outcome { return auditor.Cleared }}
		if _, err := record.Observe(run, &seen, record); err != nil {
			t.Fatal(err)
		}
		record.Delivered("d", IDs(record.Due(&mirror).Events))
		if data, err := json.Marshal(record); err == nil {
			if _, err := decode(data); err != nil {
				t.Errorf("wrote what it cannot read: %v", err)
			}
		}
	})
}
