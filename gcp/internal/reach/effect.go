// Package reach works out what traffic a change lets through, and which VMs that reaches.
package reach

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	computeapi "google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/gcp/internal/api"
	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/service/compute"
	"github.com/driftaudit/driftaudit/gcp/internal/traffic"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// ruleForm is a firewall rule as the values of its fields, so that one of them can be put back.
type ruleForm map[string]value.Value

func liveForm(f *computeapi.Firewall) ruleForm {
	if f == nil {
		return nil
	}
	return ruleForm{
		"network": value.String(f.Network), "direction": value.String(f.Direction),
		"priority": value.Int(f.Priority), "disabled": value.Bool(f.Disabled),
		"allow": value.Strings(compute.Allowed(f)), "deny": value.Strings(compute.Denied(f)),
		"source_ranges": value.Strings(f.SourceRanges), "destination_ranges": value.Strings(f.DestinationRanges),
		"source_tags": value.Strings(f.SourceTags), "source_service_accounts": value.Strings(f.SourceServiceAccounts),
		"target_tags": value.Strings(f.TargetTags), "target_service_accounts": value.Strings(f.TargetServiceAccounts),
	}
}

func stateForm(state value.Value) ruleForm {
	form := liveForm(&computeapi.Firewall{})
	for field := range form {
		form[field] = state.Get(field)
	}
	form["priority"], form["allow"], form["deny"] = compute.Priority(state), compute.FlattenServices(form["allow"]), compute.FlattenServices(form["deny"])
	return form
}

// reverted returns the rule without the fault that c describes, and whether that is known and can matter to traffic.
func (f ruleForm) reverted(c *contract.Case) (ruleForm, bool) {
	switch c.Situation {
	case contract.Gone:
		form := stateForm(c.Want)
		return form, c.Resource != "" && !slices.ContainsFunc(slices.Collect(maps.Values(form)), func(v value.Value) bool {
			return v.Kind() != value.KindAbsent && !v.WhollyKnown()
		})
	case contract.Survived, contract.Strayed:
		return nil, f != nil
	case contract.Stale, contract.Unimported:
		return f, false
	}
	held, shapesTraffic := f[c.Field]
	want := c.Want
	if c.Situation == contract.Hazardous {
		want = value.Strings(slices.DeleteFunc(held.Texts(), traffic.IsWorld))
	}
	if !shapesTraffic || !want.WhollyKnown() {
		return f, false
	}
	f = maps.Clone(f)
	f[c.Field] = want
	return f, true
}

func (f ruleForm) network() string { return names.Short(f["network"].Text()) }

func identities(tags, accounts []string) []string {
	var names []string
	for _, tag := range tags {
		names = append(names, "tag:"+tag)
	}
	for _, email := range accounts {
		names = append(names, "serviceAccount:"+strings.ToLower(email))
	}
	return names
}

// rule returns nil for a rule that is not in the network.
func (f ruleForm) rule(network string) *traffic.Rule {
	if f == nil || f.network() != network {
		return nil
	}
	spec := traffic.Spec{
		Egress: compute.Egress(f["direction"].Text()), Deny: f["deny"].Set(), Disabled: f["disabled"].True(),
		PeerRanges: f["source_ranges"].Texts(), LocalRanges: f["destination_ranges"].Texts(),
		PeerNames: identities(f["source_tags"].Texts(), f["source_service_accounts"].Texts()),
		Targets:   identities(f["target_tags"].Texts(), f["target_service_accounts"].Texts()),
		Services:  f["deny"].Or(f["allow"]).Texts(),
	}
	spec.Priority, _ = strconv.ParseInt(f["priority"].Text(), 10, 64) // a number, or the rule would have been unchecked
	if spec.Egress {
		spec.PeerRanges, spec.LocalRanges = spec.LocalRanges, spec.PeerRanges
	}
	return traffic.NewRule(spec)
}

// wantedRule is rule, except that an ingress rule which was given no source is not taken
// to want the 0.0.0.0/0 that Google fills in.
func (f ruleForm) wantedRule(network string) *traffic.Rule {
	rule := f.rule(network)
	if rule != nil && !rule.Egress && len(rule.PeerRanges)+len(rule.PeerNames) == 0 {
		return nil
	}
	return rule
}

// vpc is one network's rules, as they are and as they would be without any of the findings.
type vpc struct {
	live, wanted traffic.Network
	partial      bool // its rules could not all be read
	secret       bool
	budget       traffic.Budget
}

// stepsPerNetwork is about a second of work. Findings past it are weighed by their own rule alone.
const stepsPerNetwork = 5_000_000

// Effects is as in contract.Reader.
func Effects(s *read.Session, cases []*contract.Case, near []string, secret map[string]bool) []*contract.GradedEffect {
	byRule := map[string][]*contract.Case{}
	for _, c := range cases {
		if _, matters := revertedBy(s, c); matters {
			byRule[c.Resource] = append(byRule[c.Resource], c)
		}
	}
	effects := make([]*contract.GradedEffect, len(cases))
	if len(byRule) == 0 {
		return effects
	}
	fleet := fleetNear(s, near)
	networks := map[string]*vpc{}
	for i, c := range cases {
		wanted, matters := revertedBy(s, c)
		if !matters {
			continue
		}
		live := formOf(s, c.Resource)
		name := cmp.Or(live.network(), wanted.network())
		link := names.First(c.Resource, 2) + "/global/networks/" + name
		if networks[link] == nil {
			networks[link] = vpcAt(s, link, byRule, secret)
		}
		change := traffic.Change{Wanted: wanted.wantedRule(name), Live: live.rule(name)}
		effects[i] = networks[link].effect(change, fleet.byNetwork[link], fleet.partial, c.Sensitive)
	}
	return effects
}

func formOf(s *read.Session, name string) ruleForm {
	rule, _ := compute.Firewalls.Find(s, name) // a rule that cannot be read is unchecked elsewhere
	return liveForm(rule)
}

func revertedBy(s *read.Session, c *contract.Case) (ruleForm, bool) {
	if c.Object.Type != compute.FirewallType || c.Resource == "" {
		return nil, false
	}
	return formOf(s, c.Resource).reverted(c)
}

func vpcAt(s *read.Session, link string, byRule map[string][]*contract.Case, secret map[string]bool) *vpc {
	project, name := names.First(link, 2), names.Short(link)
	listed, err := compute.Firewalls.All(s, project)
	for resource := range byRule {
		if strings.HasPrefix(resource, project+"/") {
			listed[resource] = nil
		}
	}
	network := &vpc{partial: err != nil, budget: traffic.Budget{Steps: stepsPerNetwork}}
	var live, wanted []*traffic.Rule
	for _, resource := range slices.Sorted(maps.Keys(listed)) {
		form := formOf(s, resource)
		rule := form.rule(name)
		live = append(live, rule)
		for _, c := range byRule[resource] {
			form, _ = form.reverted(c)
			rule = form.wantedRule(name)
		}
		wanted = append(wanted, rule)
		network.secret = network.secret || secret[resource] && cmp.Or(rule, live[len(live)-1]) != nil
	}
	network.live, network.wanted = traffic.NewNetwork(live...), traffic.NewNetwork(wanted...)
	return network
}

// attachedVM is one interface of a live VM.
type attachedVM struct {
	contract.Instance
	identities []string
	address    string
}

type fleet struct {
	byNetwork map[string][]attachedVM
	partial   bool
}

// fleet finds VMs by network in all audited projects, since a Shared VPC's rules and VMs are in different ones.
func fleetNear(s *read.Session, near []string) fleet {
	found := fleet{byNetwork: map[string][]attachedVM{}}
	for _, project := range compute.ProjectsOf(near) {
		listed, err := compute.Instances.All(s, project)
		for _, name := range slices.Sorted(maps.Keys(listed)) {
			found.add(name, listed[name])
		}
		found.partial = found.partial || err != nil
	}
	return found
}

func (f *fleet) add(name string, v *computeapi.Instance) {
	if v.Status == "TERMINATED" || v.Status == "DEPROVISIONING" || v.Status == "STOPPED" || v.Status == "SUSPENDED" {
		return
	}
	var accounts []string
	for _, account := range v.ServiceAccounts {
		accounts = append(accounts, account.Email)
	}
	own := identities(api.OrEmpty(v.Tags).Items, accounts)
	for _, n := range v.NetworkInterfaces {
		network := names.Relative(n.Network)
		f.byNetwork[network] = append(f.byNetwork[network], attachedVM{contract.Instance{Resource: name, PublicAddress: compute.PublicAddress(n)}, own, n.NetworkIP})
	}
}
