package gcp

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
)

const providerIssues = "https://github.com/hashicorp/terraform-provider-google/issues/"

// trouble is the evidence behind a finding, with what Terraform's files say of its resource.
type trouble struct {
	*contract.Case
	subject *fields.Subject
}

func (t trouble) mismatchIn(field string) bool {
	return t.Situation == contract.Mismatched && t.Field == field
}

// differs reports a field that is not as it is wanted.
func (t trouble) differs() bool {
	return t.Situation == contract.Drifted || t.Situation == contract.Mismatched
}

// quotable reports whether a command may, and can, hold the wanted value.
func (t trouble) quotable() bool { return t.differs() && t.Want.WhollyKnown() && !t.Sensitive }

func (t trouble) apply(warning string, flags ...string) *contract.Fix {
	return &contract.Fix{Command: t.Terraform.Apply(append(flags, "-target="+t.Object.Address)...), Warning: sentences(warning, t.Terraform.Caveat)}
}

// knownFault is a provider fault that a case in testdata reproduces.
type knownFault struct {
	fits func(trouble) bool
	contract.Cause
	// passing marks a fault that a second apply cures.
	passing bool
}

// repair is how to put a finding right without Terraform. The zero repair is none.
type repair struct {
	command, warning string
	// only marks a finding that an apply would not cure, though a plan may show it.
	only bool
}

func (s *session) Diagnose(c *contract.Case, subject *fields.Subject) (*contract.Cause, *contract.Fix) {
	return types()[c.Object.Type].diagnose(s, trouble{c, subject})
}

func (t *resourceType[L]) diagnose(s *session, tr trouble) (*contract.Cause, *contract.Fix) {
	var cause *contract.Cause
	passing := false
	faults := append(slices.Clip(t.faults), emptiedLabelFault)
	if i := slices.IndexFunc(faults, func(fault knownFault) bool { return fault.fits(tr) }); i >= 0 {
		cause, passing = &faults[i].Cause, faults[i].passing
	}
	var byHand repair
	if t.repair != nil && tr.Resource != "" {
		byHand = t.repair(s, tr)
	}
	fix := chooseFix(tr, byHand, passing || tr.ParentReplaced)
	if t.immutable && tr.Situation == contract.Drifted && tr.Outlook == contract.PlansIt { // a plan does not show every difference
		fix = tr.apply(disruptions[fields.Replaces], "-replace="+tr.Object.Address)
	}
	if tr.Resource != "" {
		fix.Console = consoleLink(tr.Object.Type, tr.Resource)
	}
	return cause, fix
}

// chooseFix gives an apply only where that is known to work. An apply that has just failed is not, unless its fault passes.
func chooseFix(t trouble, byHand repair, passing bool) *contract.Fix {
	switch {
	case byHand.only:
		return &contract.Fix{Command: byHand.command, Warning: byHand.warning}
	case t.Situation == contract.Hazardous, t.Situation == contract.Unapplied:
		return &contract.Fix{}
	case t.Situation == contract.Unimported:
		return &contract.Fix{Warning: "If no import or moved block waits for its apply, add one: Terraform would try to create it a second time."}
	case t.Situation == contract.Survived:
		return &contract.Fix{Command: byHand.command, Warning: "Terraform no longer knows this resource. Check that it is unused before you delete it."}
	case t.Situation == contract.Stale:
		return t.apply("", "-refresh-only")
	case t.Situation == contract.Gone:
		return t.apply("This creates a new resource, without the data or grants of the old one.")
	case t.Situation == contract.Widened && byHand.command == "":
		return &contract.Fix{Warning: "Remove the grant that has no condition, and then apply. An apply alone leaves it in place."}
	case t.Situation == contract.Widened:
		fix := t.apply("An apply alone leaves the wider grant in place. Check that nothing else is meant to give it.")
		fix.Command = byHand.command + " && " + fix.Command
		return fix
	case t.Outlook == contract.PlansIt && (t.Situation != contract.Mismatched || passing):
		return t.apply(disruptions[t.Disruption])
	case byHand.command != "":
		return &contract.Fix{Command: byHand.command, Warning: byHand.warning}
	default:
		return &contract.Fix{Warning: whyNoFix(t)}
	}
}

var disruptions = map[fields.Disruption]string{
	fields.StopsVM:  "This stops the VM, and needs allow_stopping_for_update.",
	fields.Replaces: "This replaces the resource. Read the plan before you approve it.",
}

func whyNoFix(t trouble) string {
	switch t.Outlook {
	case contract.MayPlanIt:
		return "An apply puts this back only if the code sets " + t.Field + ". Otherwise it plans nothing, and takes the change into state. Audit with the code to know which."
	case contract.PlansNothing:
		return "No fix is known: an apply would not put this back. Change it in the console, or replace the resource with -replace, which destroys it first."
	default:
		return "No fix is known. The apply did not do this, and may well not a second time. If it reported no error, change it in the console."
	}
}

func sentences(all ...string) string { return strings.TrimSpace(strings.Join(all, " ")) }

// gcloud is a command on a Compute resource, as in gcloud(name, "networks subnets update", flag).
func gcloud(resource, command string, flags ...string) string {
	words := slices.Concat([]string{"gcloud", "compute"}, strings.Fields(command), []string{shortName(resource), "--project=" + projectOf(resource)})
	for _, where := range []place{zonal, regional} {
		if segment(resource, 2) == where.segment {
			words = append(words, "--"+where.attribute+"="+segment(resource, 3))
		}
	}
	return shellescape.QuoteCommand(append(words, flags...))
}

// chain runs each command that is not empty, and stops at the first that fails.
func chain(commands ...string) string {
	return strings.Join(slices.DeleteFunc(commands, func(command string) bool { return command == "" }), " && ")
}

// switchFlag is --NAME or --no-NAME.
func switchFlag(name string, on bool) string {
	if on {
		return "--" + name
	}
	return "--no-" + name
}

// listFlag joins items with commas or, where one holds a comma, with a separator that it declares as gcloud asks.
func listFlag(name string, items ...string) string {
	separator, joined := ",", strings.Join(items, "")
	if !strings.Contains(joined, separator) {
		return "--" + name + "=" + strings.Join(items, separator)
	}
	for separator = "~"; strings.Contains(joined, separator); {
		separator += ";"
	}
	return "--" + name + "=^" + separator + "^" + strings.Join(items, separator)
}
