package history

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

// Status says whether an alert is on.
type Status string

// The statuses.
const (
	Firing   Status = "firing"
	Resolved Status = "resolved"
)

// Reason says why an event is sent.
type Reason string

// The reasons for a firing event.
const (
	New      Reason = "new"
	Worse    Reason = "worse"
	Changed  Reason = "changed"
	Reminder Reason = "reminder"
	Test     Reason = "test"
)

// The reasons for a resolved event.
const (
	Cleared          = Reason(auditor.Cleared)
	Adopted          = Reason(auditor.Adopted)
	Absorbed         = Reason(auditor.Absorbed)
	Accepted         = Reason(auditor.AcceptedOnce)
	Removed          = Reason(auditor.Removed)
	Ignored          = Reason(auditor.Accepted)
	StackRemoved     = Reason("stack_removed")
	BelowMinSeverity = Reason("below_min_severity")
	NotAudited       = Reason("not_audited")
	Rerouted         = Reason("rerouted")
)

// Unchecked is the kind of an alert about a stack that cannot be checked.
const Unchecked auditor.Kind = "unchecked"

// Event is one alert for one destination.
type Event struct {
	ID      string          `json:"id"`
	Status  Status          `json:"status"`
	Reason  Reason          `json:"reason"`
	Time    time.Time       `json:"time"`  // of the run that raised it
	Since   time.Time       `json:"since"` // when the finding was first seen
	Finding auditor.Finding `json:"finding"`
	// Previous is how the destination knew the finding until now.
	Previous Labels `json:"previous,omitzero"`
}

// Labels are the parts of a finding that alerts are routed by.
type Labels struct {
	Stack    string           `json:"stack"`
	Kind     auditor.Kind     `json:"kind"`
	Severity auditor.Severity `json:"severity"`
}

// LabelsOf returns a finding's labels.
func LabelsOf(finding *auditor.Finding) Labels {
	return Labels{Stack: finding.Stack, Kind: finding.Kind, Severity: finding.Severity}
}

// Digest makes a short id of its parts.
func Digest(parts ...string) string {
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(digest[:10])
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// IDs returns the set of the events' ids.
func IDs(events []Event) map[string]bool {
	ids := make(map[string]bool, len(events))
	for i := range events {
		ids[events[i].ID] = true
	}
	return ids
}
