package auditor

import (
	"maps"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// longestWait is how long changed code may wait for its apply before that is a finding like any other.
const longestWait = 24 * time.Hour

const awaitingApply = "the code has changed since the last audit and state has not, so it waits for its apply"

// everyArgument stands for all of a resource's arguments in codeTrail.Unknown.
const everyArgument = "*"

// codeTrail says what a run knew of the code. It holds only the exceptions: wherever
// it is silent, the code was known and agreed with state. So a new difference is a change to the code.
type codeTrail struct {
	Revision   string              `json:"revision"` // of the state
	Unexpanded []string            `json:"unexpanded,omitempty"`
	Unknown    map[string][]string `json:"unknown,omitempty"` // arguments, by address
	// Departures holds the ids of the differences from state, with the time since which each waits, or zero.
	Departures map[string]time.Time `json:"departures,omitempty"`
}

// lastCode returns what the last run knew of the code, if state is still the same.
func (s *stack) lastCode() *codeTrail {
	if last := s.trail.Code; last != nil && last.Revision == s.revision {
		return last
	}
	return nil
}

func (c *codeTrail) knew(address, argument string) bool {
	unknown := c.Unknown[address]
	return !tf.Unsure(c.Unexpanded, address) && !slices.Contains(unknown, everyArgument) && !slices.Contains(unknown, argument)
}

// awaitsApply notes that intent departs from state, and reports whether that is only changed code which waits for its apply.
func (j *judging) awaitsApply(id, argument string, fromCode bool) bool {
	if j.stack.History == nil {
		return false
	}
	var since time.Time
	if last := j.stack.lastCode(); last != nil && fromCode && j.stack.plan == nil {
		var seen bool
		if since, seen = last.Departures[id]; !seen && last.knew(j.item.Address, argument) {
			since = time.Now().UTC()
		}
	}
	if j.out.departures == nil {
		j.out.departures = map[string]time.Time{}
	}
	j.out.departures[id] = since
	return time.Since(since).Abs() < longestWait
}

func nextCodeTrail(s *stack, items []*item) *codeTrail {
	last := s.lastCode()
	if s.evaluation == nil {
		return last
	}
	next := &codeTrail{Revision: s.revision, Unexpanded: s.evaluation.Unexpanded, Unknown: map[string][]string{}, Departures: map[string]time.Time{}}
	unjudged := map[string]bool{}
	for _, it := range items {
		if it.declared == nil || it.Deposed != "" || tf.Unsure(next.Unexpanded, it.Address) {
			continue
		}
		unknown := it.unknownArguments()
		if !it.checked() {
			unjudged[it.subject], unknown = true, []string{everyArgument}
			if last != nil && !tf.Unsure(last.Unexpanded, it.Address) {
				unknown = last.Unknown[it.Address]
			}
		}
		if unknown != nil {
			next.Unknown[it.Address] = unknown
		}
		maps.Copy(next.Departures, it.departures)
	}
	if last != nil {
		for id, since := range last.Departures {
			// A wait that has begun is not begun again by a run that could not see it.
			if _, judged := next.Departures[id]; !judged && len(id) > hashLength && unjudged[id[:hashLength]] {
				next.Departures[id] = since
			}
		}
	}
	return next
}

func (it *item) unknownArguments() (names []string) {
	if !it.declared.GivesIntent() || it.codeDoubt != "" {
		return []string{everyArgument}
	}
	for _, argument := range it.declared.Arguments.Members() {
		if !argument.Value.WhollyKnown() {
			names = append(names, argument.Key)
		}
	}
	if defaults := it.declared.Provider.Get("default_labels"); defaults.Kind() != value.KindAbsent && !defaults.WhollyKnown() {
		names = append(names, "labels")
	}
	return names
}
