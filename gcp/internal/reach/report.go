package reach

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/traffic"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
)

const (
	everyVM         = "every VM"
	maxVMsListed    = 20
	maxFlowsInWords = 3
	vmCost          = 4 // in steps of a traffic.Budget
)

// weighing works out the effect of one change to one rule.
type weighing struct {
	change traffic.Change
	// targets and peers are the tags and accounts that the rules in play tell apart.
	targets, peers []string
	known          map[string]traffic.Effect
	tooComplex     bool

	effect         contract.GradedEffect
	opened, weaker bool
}

// weigh works out the traffic, and the VMs that it reaches.
func weigh(change traffic.Change, live, wanted traffic.Network, vms []attachedVM) (*weighing, []contract.Instance) {
	w := &weighing{change: change, known: map[string]traffic.Effect{}, effect: contract.GradedEffect{Severity: fields.Low}}
	if w.tooComplex = !change.Budget.Spend(len(live) + len(wanted) + vmCost*len(vms)); w.tooComplex {
		return w, nil
	}
	w.change.LiveNetwork, w.change.WantedNetwork = w.inPlay(live), w.inPlay(wanted)
	w.targets, w.peers = slices.Compact(slices.Sorted(slices.Values(w.targets))), slices.Compact(slices.Sorted(slices.Values(w.peers)))
	var reached []contract.Instance
	for _, direction := range w.directions() {
		w.describeTraffic(direction)
		reached = append(reached, w.reach(direction, vms)...)
	}
	w.listInstances(reached)
	return w, reached
}

func (n *vpc) effect(change traffic.Change, vms []attachedVM, fleetPartial, sensitive bool) *contract.GradedEffect {
	change.Budget = &n.budget
	w, reached := weigh(change, n.live, n.wanted, vms)
	alone := w.tooComplex
	if alone {
		change.Budget = nil
		w, _ = weigh(change, traffic.NewNetwork(change.Live), traffic.NewNetwork(change.Wanted), nil)
	}
	if w.weaker { // what another rule holds back today can go tomorrow, and a deny may guard against rules unseen
		floor := fields.Medium
		if n.partial || change.Wanted != nil && change.Wanted.Deny {
			floor = fields.High
		}
		w.effect.Severity = max(w.effect.Severity, floor)
	}
	sentences := w.trafficSentences(n.secret || sensitive)
	if alone {
		sentences = append(sentences, "That is by this rule alone: its network has too many rules and findings to weigh the others.")
	} else if len(w.effect.NewlyAllowed)+len(w.effect.NewlyBlocked) > 0 {
		sentences = append(sentences, reachSentence(reached, fleetPartial))
	}
	if n.partial {
		sentences = append(sentences, "The network's other rules could not all be read.")
	}
	if n.secret || sensitive {
		w.effect.NewlyAllowed, w.effect.NewlyBlocked = nil, nil
	}
	w.effect.Summary = strings.Join(sentences, " ")
	return &w.effect
}

func (w *weighing) inPlay(network traffic.Network) traffic.Network {
	kept := slices.DeleteFunc(slices.Clone(network), func(rule *traffic.Rule) bool { return !rule.Touches(w.change.Wanted) && !rule.Touches(w.change.Live) })
	for _, rule := range append(traffic.NewNetwork(w.change.Wanted, w.change.Live), kept...) {
		w.targets, w.peers = append(w.targets, rule.Targets...), append(w.peers, rule.PeerNames...)
	}
	return kept
}

func (w *weighing) directions() []bool {
	var all []bool
	for _, rule := range []*traffic.Rule{w.change.Wanted, w.change.Live} {
		if rule != nil && !slices.Contains(all, rule.Egress) {
			all = append(all, rule.Egress)
		}
	}
	return all
}

// on gives the effect on a VM with these tags and account, and grades it.
func (w *weighing) on(egress bool, vm []string) traffic.Effect {
	vm = slices.DeleteFunc(slices.Clone(vm), func(name string) bool { _, matters := slices.BinarySearch(w.targets, name); return !matters })
	key := fmt.Sprint(egress, vm)
	if effect, ok := w.known[key]; ok || w.tooComplex || !w.change.Wanted.AppliesTo(vm) && !w.change.Live.AppliesTo(vm) {
		return effect
	}
	query := traffic.Query{Egress: egress, VM: vm, Peers: w.peers}
	effect, err := w.change.Effect(query)
	w.known[key], w.tooComplex = effect, w.tooComplex || err != nil
	w.opened, w.weaker = w.opened || len(effect.Opened) > 0, w.weaker || w.change.Weakens(query)
	switch exposed := slices.Concat(effect.Allowed, effect.Opened); {
	case !egress && slices.ContainsFunc(exposed, traffic.Flow.World):
		w.effect.Severity = fields.Critical
	case len(exposed) > 0:
		w.effect.Severity = max(w.effect.Severity, fields.High)
	case len(effect.Blocked) > 0:
		w.effect.Severity = max(w.effect.Severity, fields.Medium)
	}
	return effect
}

// describeTraffic takes a VM with no tag that matters, and then one with each tag that fares otherwise.
func (w *weighing) describeTraffic(egress bool) {
	type group struct {
		targets []string
		effect  traffic.Effect
		shape   [2][]contract.Traffic
	}
	shape := func(e traffic.Effect) [2][]contract.Traffic {
		return [2][]contract.Traffic{describeFlows(e.Allowed, egress, nil), describeFlows(e.Blocked, egress, nil)}
	}
	plain := w.on(egress, nil)
	groups := []group{{[]string{everyVM}, plain, shape(plain)}}
	for _, target := range w.targets {
		effect := w.on(egress, []string{target})
		own := shape(effect)
		if i := slices.IndexFunc(groups, func(g group) bool { return reflect.DeepEqual(g.shape, own) }); i < 0 {
			groups = append(groups, group{[]string{target}, effect, own})
		} else if i > 0 {
			groups[i].targets = append(groups[i].targets, target)
		}
	}
	if len(groups) > 1 {
		var exceptions []string
		for _, g := range groups[1:] {
			exceptions = append(exceptions, g.targets...)
		}
		groups[0].targets = []string{everyVM + " without " + fields.Enumerate(exceptions)}
	}
	for _, g := range groups {
		w.effect.NewlyAllowed = append(w.effect.NewlyAllowed, describeFlows(g.effect.Allowed, egress, g.targets)...)
		w.effect.NewlyBlocked = append(w.effect.NewlyBlocked, describeFlows(g.effect.Blocked, egress, g.targets)...)
	}
}

func describeFlows(flows []traffic.Flow, egress bool, targets []string) []contract.Traffic {
	var all []contract.Traffic
	for _, flow := range flows {
		local := slices.Clone(targets)
		if ranges := flow.Locals(); ranges != nil {
			if local == nil {
				local = []string{""}
			}
			for i := range local {
				local[i] += " in " + strings.Join(ranges, ", ")
			}
		}
		described := contract.Traffic{Destinations: local, Ports: flow.Services()}
		described.Sources, described.Except = flow.Peers()
		if egress {
			described.Sources, described.Destinations = described.Destinations, described.Sources
		}
		all = append(all, described)
	}
	return all
}

func (w *weighing) reach(egress bool, vms []attachedVM) []contract.Instance {
	var reached []contract.Instance
	for _, v := range vms {
		effect := w.on(egress, v.identities)
		covers := func(flow traffic.Flow) bool { return flow.Covers(v.address) }
		if slices.ContainsFunc(effect.Allowed, covers) || slices.ContainsFunc(effect.Blocked, covers) {
			reached = append(reached, v.Instance)
		}
	}
	return reached
}

func (w *weighing) listInstances(reached []contract.Instance) {
	private := func(i contract.Instance) int { return 1 - min(len(i.PublicAddress), 1) }
	slices.SortStableFunc(reached, func(a, b contract.Instance) int { return cmp.Compare(private(a), private(b)) })
	w.effect.Instances, w.effect.InstanceCount = slices.Clone(reached[:min(len(reached), maxVMsListed)]), len(reached)
}

func (w *weighing) trafficSentences(secret bool) []string {
	var sentences []string
	for _, part := range []struct {
		title string
		flows []contract.Traffic
	}{{"Newly allowed", w.effect.NewlyAllowed}, {"Newly blocked", w.effect.NewlyBlocked}} {
		if len(part.flows) > 0 && secret {
			sentences = append(sentences, part.title+": traffic that is not shown, since a rule's values are sensitive.")
		} else if len(part.flows) > 0 {
			sentences = append(sentences, part.title+": "+flowsInWords(part.flows)+".")
		}
	}
	switch {
	case sentences != nil:
		return sentences
	case w.opened:
		return []string{"The rule lets in more, though other rules allowed that traffic already."}
	case w.weaker:
		return []string{"The rule is weaker, though other rules keep the traffic as it was for now."}
	default:
		return []string{"No traffic is newly allowed or blocked."}
	}
}

func flowsInWords(flows []contract.Traffic) string {
	var clauses []string
	for _, flow := range flows[:min(len(flows), maxFlowsInWords)] {
		ports := strings.Replace(fields.Enumerate(flow.Ports), "all", "all traffic", 1)
		clause := ports + " from " + fields.Enumerate(flow.Sources) + " to " + fields.Enumerate(flow.Destinations)
		if len(flow.Except) > 0 {
			clause += " (leaving out " + fields.Enumerate(flow.Except) + ")"
		}
		clauses = append(clauses, clause)
	}
	if len(flows) > maxFlowsInWords {
		clauses = append(clauses, fmt.Sprintf("and %d more", len(flows)-maxFlowsInWords))
	}
	return strings.Join(clauses, "; ")
}

func reachSentence(reached []contract.Instance, partial bool) string {
	var listed []string
	public := 0
	for _, instance := range reached {
		name := names.Short(instance.Resource)
		if instance.PublicAddress != "" {
			name, public = name+" at "+instance.PublicAddress, public+1
		}
		listed = append(listed, name)
	}
	sentence := fmt.Sprintf("It affects %d running VMs (%s), %d with a public address", len(reached), fields.Enumerate(listed), public)
	switch {
	case len(reached) == 0:
		sentence = "It affects no running VM in the audited projects, though others may share the network"
	case len(reached) == 1 && public == 1:
		sentence = "It affects the VM " + listed[0] + ", a public address"
	case len(reached) == 1:
		sentence = "It affects the VM " + listed[0] + ", which has no public address"
	}
	if partial {
		sentence += "; some projects' VMs could not be listed"
	}
	return sentence + "."
}
