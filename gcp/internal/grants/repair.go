package grants

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/gcp/internal/api"
	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/internal/contract"
)

var grantFaults = []resource.KnownFault{{Fits: func(t resource.Trouble) bool { return t.ParentReplaced && strings.Contains(t.Resource, "/instances/") }, Cause: contract.Cause{
	Summary:    "A VM's grants die with it. They refer to it by name, which did not change, so the plan left them alone.",
	Issue:      resource.ProviderIssues + "5727",
	Workaround: "A second apply cures it. To prevent it, give the grant a replace_triggered_by on the VM's instance_id.",
}}}

// maxGrantCommands keeps a chain of commands short enough to read.
const maxGrantCommands = 5

// repair adds and removes grants that have no condition.
func (p *Parent) repair(s *read.Session, t resource.Trouble) resource.Repair {
	if p.Gcloud == nil || t.Sensitive || t.Claim.Role == "" {
		return resource.Repair{}
	}
	role, extra, lacking := t.Claim.Role, t.Extra, t.Lacking
	switch {
	case t.Situation == contract.Widened:
		role = t.Claim.Bare
	case t.Claim.Bare != "" || !t.Quotable():
		return resource.Repair{}
	case t.Field == "member":
		lacking = []string{t.Want.Text()}
	}
	if len(extra)+len(lacking) > maxGrantCommands {
		return resource.Repair{}
	}
	held, _ := p.policies.Find(s, t.Resource)
	var commands []string
	for _, member := range extra {
		commands = append(commands, p.grantCommand(t.Resource, "remove", api.OrEmpty(held).members[role][canonicalMember(member)], role))
	}
	for _, member := range lacking {
		commands = append(commands, p.grantCommand(t.Resource, "add", member, role))
	}
	return resource.Repair{Command: resource.Chain(commands...)}
}

func (p *Parent) grantCommand(name, verb, member, role string) string {
	return p.Gcloud(name, verb+"-iam-policy-binding", "--member="+member, "--role="+role)
}

// Gcloud makes the commands of a group such as "compute instances". location names the flag for the resource's zone or region, if it has one.
func Gcloud(group, location string) func(name, verb string, flags ...string) string {
	return func(name, verb string, flags ...string) string {
		words := slices.Concat([]string{"gcloud"}, strings.Fields(group), []string{verb, names.Short(name)})
		if names.Segment(name, 0) == "projects" && names.Segment(name, 2) != "" && names.Project(name) != "-" {
			words = append(words, "--project="+names.Project(name))
		}
		if location != "" {
			words = append(words, location+"="+names.Segment(name, 3))
		}
		return shellescape.QuoteCommand(slices.Concat(words, flags, []string{"--condition=None"}))
	}
}
