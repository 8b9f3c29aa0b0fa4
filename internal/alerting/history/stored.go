package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/driftaudit/driftaudit/auditor"
)

// stored is a record as it is written. A finding that many events carry is in it once.
type stored struct {
	*Record
	Ledgers map[string]*storedLedger `json:"ledgers,omitempty"`
	// Earlier holds the findings that events carry, where Open no longer has them in that form.
	Earlier map[string]*auditor.Finding `json:"earlier,omitempty"`
}

type storedLedger struct {
	*Ledger
	Owed []storedEvent `json:"owed,omitempty"`
}

// storedEvent has its Finding only in version 1. About is a key of Earlier or, failing that, of Open.
type storedEvent struct {
	*Event
	Finding *auditor.Finding `json:"finding,omitempty"`
	About   string           `json:"about,omitempty"`
}

func encode(r *Record) ([]byte, error) {
	s := stored{r, map[string]*storedLedger{}, map[string]*auditor.Finding{}}
	for _, destination := range sortedKeys(r.Ledgers) {
		ledger := r.Ledgers[destination]
		owed := make([]storedEvent, len(ledger.Owed))
		for i := range ledger.Owed {
			owed[i] = storedEvent{Event: &ledger.Owed[i], About: s.file(&ledger.Owed[i].Finding)}
		}
		s.Ledgers[destination] = &storedLedger{ledger, owed}
	}
	return json.Marshal(s)
}

func (s *stored) file(finding *auditor.Finding) (key string) {
	if open := s.Open[finding.ID]; reflect.DeepEqual(&open.Finding, finding) {
		return finding.ID
	}
	for form := 1; ; form++ {
		if key = finding.ID + "/" + strconv.Itoa(form); s.Earlier[key] == nil || reflect.DeepEqual(s.Earlier[key], finding) {
			s.Earlier[key] = finding
			return key
		}
	}
}

func (s *stored) unfold() error {
	s.Record.Ledgers = map[string]*Ledger{}
	for destination, kept := range s.Ledgers {
		if kept == nil || kept.Ledger == nil {
			return errors.New("a ledger is null")
		}
		for _, event := range kept.Owed {
			finding := cmp.Or(event.Finding, s.Earlier[event.About])
			if open, known := s.Open[event.About]; finding == nil && known {
				finding = &open.Finding
			}
			if finding == nil || event.Event == nil {
				return errors.New("an event has no finding")
			}
			event.Event.Finding = *finding
			kept.Ledger.Owed = append(kept.Ledger.Owed, *event.Event)
		}
		s.Record.Ledgers[destination] = kept.Ledger
	}
	return nil
}

func decode(data []byte) (*Record, error) {
	var record Record
	s := stored{Record: &record}
	// A newer format may not fit these types. Unmarshal then still sets the fields that do.
	err := json.Unmarshal(data, &s)
	if record.Version > formatVersion {
		return nil, fmt.Errorf("it has format version %d, from a newer driftaudit, and this one reads version %d; upgrade driftaudit", record.Version, formatVersion)
	}
	if err == nil {
		err = cmp.Or(s.unfold(), record.check())
	}
	if err != nil {
		return nil, fmt.Errorf("it is corrupt (%w); restore it, or delete it to start this stack's history afresh", err)
	}
	return &record, nil
}

func (r *Record) check() error {
	if r.Version < 1 || r.Run == "" {
		return errors.New("it lacks its format version or its run")
	}
	for id, open := range r.Open {
		if open.Finding.ID != id {
			return errors.New("a finding is filed under another's id")
		}
	}
	for id, acceptance := range r.Accepted {
		if acceptance.Finding.ID != id {
			return errors.New("an acceptance is filed under another's id")
		}
	}
	for _, ledger := range r.Ledgers {
		for id := range ledger.Told {
			if _, open := r.Open[id]; !open && ledger.Lingering[id].Time.IsZero() {
				return errors.New("an alert has no finding")
			}
		}
	}
	return nil
}
