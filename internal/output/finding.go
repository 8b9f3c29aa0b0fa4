package output

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

// Note is one thing that is known about a finding beyond its values. All of it is printable.
type Note struct {
	Label string
	Text  string // prose
	Code  string // lines to be copied as they are
	Link  string // an https URL
}

// Notes gives a finding's effect, cause, last change and fix, in the order in which people ask.
func Notes(finding *auditor.Finding) []Note {
	var notes []Note
	add := func(label, text, code, link string) {
		if parsed, err := url.Parse(link); err != nil || parsed.Scheme != "https" && (parsed.Scheme != "http" || link != finding.URL) {
			text, link = strings.TrimSpace(text+" "+link), ""
		}
		if text+code+link != "" {
			notes = append(notes, Note{label, Printable(text), PrintableLines(code), Printable(link)})
		}
	}
	if finding.Sensitive {
		add("Values", "Sensitive, so not shown.", "", "")
	}
	if effect := finding.Effect; effect != nil {
		add("Effect", Sentence(effect.Summary), "", "")
	}
	if cause := finding.Cause; cause != nil {
		text := Sentence(cause.Summary)
		if cause.FixedIn != "" {
			text += " Fixed in provider " + cause.FixedIn + "."
		}
		add("Cause", text, "", cause.Issue)
		add("Workaround", Sentence(cause.Workaround), "", "")
	}
	if change := finding.ChangedBy; change != nil {
		add("Last change", fmt.Sprintf("%s, by %s through %s (%s).", Clock(change.Time), change.Principal, change.Via, change.Method), "", "")
	}
	add("Owner", finding.Owner, "", "")
	add("Import", "", finding.Import, "")
	if fix := finding.Fix; fix != nil {
		add("Fix", "", fix.Command, "")
		add("Warning", Sentence(fix.Warning), "", "")
		add("Console", "", "", fix.Console)
	}
	if finding.Location != nil {
		add("Code", "", "", finding.Location.URL)
	}
	add("Details", "", "", finding.URL)
	add("Accept", "", finding.Accept, "")
	if finding.Accepted {
		add("Accepted", finding.IgnoreReason, "", "")
	} else {
		add("Ignored", finding.IgnoreReason, "", "")
	}
	return notes
}

// Clock writes a time to the minute, in UTC.
func Clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Sentence gives text a full stop, and a capital unless it may start with a name.
func Sentence(text string) string {
	switch first, _, _ := strings.Cut(text, " "); first {
	case "a", "an", "the", "this", "there", "it", "its", "no", "every", "nothing":
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
}

// Subject names the resource of a finding.
func Subject(finding *auditor.Finding) string {
	name := cmp.Or(finding.Address, finding.Resource)
	if finding.Deposed != "" {
		name += " (deposed " + finding.Deposed + ")"
	}
	return name
}

// KindLabel is the kind of a finding in words, and says if it is only inferred.
func KindLabel(finding *auditor.Finding) string {
	label := strings.ReplaceAll(string(finding.Kind), "_", " ")
	if finding.Confidence == auditor.Inferred {
		label += ", inferred"
	}
	return label
}

// Whereabouts lists a resource's stack, its name in the cloud and its place in the code, where it has them.
func Whereabouts(finding *auditor.Finding) []string {
	var places []string
	if finding.Stack != "" {
		places = append(places, finding.Stack)
	}
	if finding.Address != "" && finding.Resource != "" {
		places = append(places, finding.Resource)
	}
	if at := finding.Location; at != nil {
		places = append(places, fmt.Sprintf("%s:%d", at.File, at.Line))
	}
	return places
}

// ByResource splits findings, in a report's order, into those of each resource.
func ByResource(findings []auditor.Finding) [][]auditor.Finding {
	var groups [][]auditor.Finding
	start := 0
	for i := 1; i <= len(findings); i++ {
		if i == len(findings) || findings[i].Stack != findings[start].Stack || Subject(&findings[i]) != Subject(&findings[start]) {
			groups, start = append(groups, findings[start:i]), i
		}
	}
	return groups
}

// plainText describes a finding in full, for the formats that carry it in one string.
func plainText(finding *auditor.Finding) string {
	lines := []string{Printable(Sentence(finding.Message))}
	for _, column := range Columns(finding) {
		lines = append(lines, column.Title+": "+column.joined())
	}
	for _, note := range Notes(finding) {
		lines = append(lines, note.Label+": "+strings.TrimSpace(note.Text+note.Code+" "+note.Link))
	}
	return strings.Join(lines, "\n")
}

// title names a finding within its stack.
func title(finding *auditor.Finding) string {
	return Printable(strings.TrimSpace(Subject(finding) + " " + finding.Field))
}

// Ending says in a few words how a finding closed.
func Ending(outcome auditor.Outcome) string {
	return cmp.Or(map[auditor.Outcome]string{
		auditor.Adopted:      "adopted: the cloud is unchanged, and the code or a plan now asks for it",
		auditor.Absorbed:     "absorbed: the cloud is unchanged, and state has taken it in",
		auditor.AcceptedOnce: "accepted as it is",
		"not_audited":        "no longer looked for, by the configuration",
		auditor.Removed:      "removed from the state",
	}[outcome], string(outcome))
}
