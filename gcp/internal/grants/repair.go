package gcp

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/contract"
)

var grantFaults = []knownFault{{fits: func(t trouble) bool { return t.ParentReplaced && strings.Contains(t.Resource, "/instances/") }, Cause: contract.Cause{
	Summary:    "A VM's grants die with it. They refer to it by name, which did not change, so the plan left them alone.",
	Issue:      providerIssues + "5727",
	Workaround: "A second apply cures it. To prevent it, give the grant a replace_triggered_by on the VM's instance_id.",
}}}

// maxGrantCommands keeps a chain of commands short enough to read.
const maxGrantCommands = 5

// repair adds and removes grants that have no condition.
func (p iamParent) repair(s *session, t trouble) repair {
	if p.gcloud == nil || t.Sensitive || t.Claim.Role == "" {
		return repair{}
	}
	role, extra, lacking := t.Claim.Role, t.Extra, t.Lacking
	switch {
	case t.Situation == contract.Widened:
		role = t.Claim.Bare
	case t.Claim.Bare != "" || !t.quotable():
		return repair{}
	case t.Field == "member":
		lacking = []string{t.Want.Text()}
	}
	if len(extra)+len(lacking) > maxGrantCommands {
		return repair{}
	}
	held, _ := p.policies.find(s, t.Resource)
	var commands []string
	for _, member := range extra {
		commands = append(commands, p.grantCommand(t.Resource, "remove", orEmpty(held).members[role][canonicalMember(member)], role))
	}
	for _, member := range lacking {
		commands = append(commands, p.grantCommand(t.Resource, "add", member, role))
	}
	return repair{command: chain(commands...)}
}

func (p iamParent) grantCommand(resource, verb, member, role string) string {
	return p.gcloud(resource, verb+"-iam-policy-binding", "--member="+member, "--role="+role)
}

// gcloudGroup makes the commands of a parent that has no location.
func gcloudGroup(group string) func(resource, verb string, flags ...string) string {
	return func(resource, verb string, flags ...string) string {
		words := slices.Concat([]string{"gcloud"}, strings.Fields(group), []string{verb, shortName(resource)})
		if segment(resource, 2) != "" && projectOf(resource) != "-" {
			words = append(words, "--project="+projectOf(resource))
		}
		return shellescape.QuoteCommand(slices.Concat(words, flags, []string{"--condition=None"}))
	}
}

func gcloudCompute(group string) func(resource, verb string, flags ...string) string {
	return func(resource, verb string, flags ...string) string {
		return gcloud(resource, group+" "+verb, append(flags, "--condition=None")...)
	}
}
