package gcp

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

var firewallFaults = []knownFault{
	{fits: func(t trouble) bool { return rangeLingers(t) && onlyTheWorld(t.Got) }, Cause: contract.Cause{
		Summary:    "The provider hides the removal of a lone 0.0.0.0/0, so the plan is clean while the rule stays open.",
		Issue:      providerIssues + "16221",
		Workaround: "Clear the ranges with gcloud, or replace the rule. Applying again does not cure it.",
	}},
	{fits: rangeLingers, Cause: contract.Cause{
		Summary:    "When the last source range is removed, the provider sends the old ranges again in its update.",
		Issue:      providerIssues + "16221",
		Workaround: "Clear the ranges with gcloud, or replace the rule. Applying again does not cure it.",
	}},
	{fits: func(t trouble) bool { return t.Situation == contract.Mismatched && emptied(t, "destination_ranges") }, Cause: contract.Cause{
		Summary:    "destination_ranges is computed, so deleting it from the code plans no change and the old ranges stay.",
		Issue:      providerIssues + "14270",
		Workaround: `Write the ranges that you mean, such as ["0.0.0.0/0"], or clear them with gcloud.`,
	}},
	{fits: func(t trouble) bool { return t.mismatchIn("source_ranges") && keptTheWorld(t.subject) }, passing: true, Cause: contract.Cause{
		Summary:    "When a lone 0.0.0.0/0 is replaced by another range, the provider plans and sends both.",
		Issue:      providerIssues + "29230",
		Workaround: "Apply a second time, or set the ranges with gcloud.",
	}},
}

func onlyTheWorld(ranges value.Value) bool { return slices.Equal(ranges.Texts(), []string{everyIPv4}) }

// emptied reports a list of the rule that should be empty and is not.
func emptied(t trouble, field string) bool {
	return t.Field == field && t.Got.Set() &&
		(t.differs() && t.Want.Empty() || t.Situation == contract.Hazardous && len(slices.DeleteFunc(t.Got.Texts(), isWorld)) == 0)
}

func hasOtherSources(rule value.Value) bool {
	return rule.Get("source_tags").Or(rule.Get("source_service_accounts")).Set()
}

func rangeLingers(t trouble) bool {
	return t.Situation != contract.Drifted && emptied(t, "source_ranges") && hasOtherSources(t.subject.State)
}

func repairFirewall(_ *session, t trouble) repair {
	update := func(flag string) string { return gcloud(t.Resource, "firewall-rules update", flag) }
	state := t.subject.State
	outbound := egress(state.Get("direction").Text())
	switch {
	case t.Situation == contract.Survived:
		return repair{command: gcloud(t.Resource, "firewall-rules delete")}
	case emptied(t, "source_ranges") && !hasOtherSources(state) && !outbound:
		return repair{only: true, warning: "Google opens an ingress rule that has no source to 0.0.0.0/0. Give it a source, or remove it."}
	case emptied(t, "source_ranges") && t.Situation == contract.Hazardous:
		return repair{update("--source-ranges="), "If the code or a module sets the range, remove it there, or the next apply puts it back.", true}
	case emptied(t, "destination_ranges") && outbound:
		return repair{command: update("--destination-ranges=" + everyIPv4), only: true}
	case emptied(t, "source_ranges"), emptied(t, "destination_ranges"):
		return repair{command: update(firewallFlag(t)), only: true}
	case t.quotable() && firewallFlag(t) != "":
		// An apply would keep a lone 0.0.0.0/0 beside the ranges that it adds.
		return repair{command: update(firewallFlag(t)), only: t.Field == "source_ranges" && onlyTheWorld(t.Got)}
	default:
		return repair{}
	}
}

func firewallFlag(t trouble) string {
	name := strings.ReplaceAll(t.Field, "_", "-")
	switch t.Field {
	case "source_ranges", "source_tags", "source_service_accounts", "destination_ranges", "target_tags", "target_service_accounts":
		return listFlag(name, t.Want.Texts()...)
	case "description", "priority":
		return "--" + name + "=" + t.Want.Text()
	case "disabled":
		return switchFlag(name, t.Want.True())
	case "allow", "deny":
		if t.Want.Set() && t.Got.Set() { // a rule's action cannot be changed
			return listFlag("rules", t.Want.Texts()...)
		}
	}
	return ""
}

// removedRanges opts in two removals that the provider swallows. It hides the removal
// of a lone 0.0.0.0/0 from the plan, resends other source ranges, and keeps destination ranges as computed.
func removedRanges(s *fields.Subject, f *firewall) []fields.Ask {
	var asks []fields.Ask
	for _, name := range []string{"source_ranges", "destination_ranges"} {
		written, caveat := s.Written(name)
		if !noElements(written) {
			continue
		}
		// A plan that sets ranges, or keeps source ranges that it would have shown as removed, has them from somewhere.
		planned := s.After.Get(name)
		if planned.Set() && (s.Created || !value.Identical(planned, s.Before.Get(name)) ||
			name == "source_ranges" && !slices.Equal(planned.Texts(), []string{everyIPv4})) {
			continue
		}
		asks = append(asks, fields.Ask{
			Path: []string{name}, Value: value.List().SensitiveIf(written.Sensitive()), Source: "the code sets no " + name, Caveat: caveat,
			// Removing a rule's last source leaves state with Google's 0.0.0.0/0, which no later apply is needed to explain.
			Lasting: name == "source_ranges" && planned.Empty() && slices.Equal(f.SourceRanges, []string{everyIPv4}) && !hasOtherSources(s.State),
		})
	}
	return asks
}

// narrowedRange opts in a range that was written in place of a lone 0.0.0.0/0. The provider plans both.
func narrowedRange(s *fields.Subject) []fields.Ask {
	written, caveat := s.Written("source_ranges")
	if !keptTheWorld(s) || written.Kind() != value.KindList || !written.WhollyKnown() || slices.ContainsFunc(written.Texts(), isWorld) ||
		len(slices.DeleteFunc(s.After.Get("source_ranges").Texts(), isWorld)) != written.Len() {
		return nil
	}
	return []fields.Ask{{Path: []string{"source_ranges"}, Value: written, Source: "the code no longer has that range", Caveat: caveat, Curable: true}}
}

// keptTheWorld reports a plan that puts other ranges beside a rule's lone 0.0.0.0/0.
func keptTheWorld(s *fields.Subject) bool {
	planned := s.After.Get("source_ranges").Texts()
	return slices.Equal(s.Before.Get("source_ranges").Texts(), []string{everyIPv4}) && len(planned) > 1 && slices.Contains(planned, everyIPv4)
}

// noElements is not met by false or 0, which is what the variable of a conditional in a plan gives.
func noElements(written value.Value) bool {
	return written.Kind() == value.KindAbsent || written.Kind() == value.KindNull || written.Kind() == value.KindList && written.Empty()
}

// pointlessSources finds a rule that looks restricted and is not: ranges, tags and accounts are alternatives.
func pointlessSources(q *inquiry, f *firewall) {
	world := slices.IndexFunc(f.SourceRanges, isWorld)
	restricted := len(f.SourceTags)+len(f.SourceServiceAccounts) > 0 && hasOtherSources(q.State)
	if world < 0 || !restricted || egress(f.Direction) {
		return
	}
	severity, consequence := low, "the rule matches every source"
	if len(f.Allowed) > 0 && !f.Disabled {
		severity, consequence = critical, "the rule is open to the world"
	}
	q.note(contract.Note{
		Path: []string{"source_ranges"}, Severity: severity, State: q.State.Get("source_ranges"), Live: value.Strings(f.SourceRanges),
		Message: consequence + ": a source range that covers every address makes its source tags and accounts pointless",
	})
}
