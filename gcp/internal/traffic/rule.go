package traffic

import (
	"net/netip"
	"slices"
)

// Action is what a rule does with what it matches.
type Action uint8

// The actions. Among rules of one priority, the earlier action wins.
const (
	Deny Action = iota
	Allow
	GotoNext
)

// Spec is a rule, of a VPC or a policy, in neutral terms. Tags and accounts are opaque names.
type Spec struct {
	Name                  string // as a sentence would have it
	Egress, Disabled      bool
	Action                Action
	Priority              int64
	PeerRanges, PeerNames []string // the far end: any of these
	LocalRanges           []string // the VM's own address; none is any
	Targets               []string // none is every VM
	Services              []string

	// What cannot be resolved. OtherPeers, such as a country, could be any address.
	// Conditions, such as a secure tag on the target, could keep the rule from matching anything.
	OtherPeers, Conditions []string
}

// Rule is a Spec that is ready to evaluate.
type Rule struct {
	Spec
	services, locals, peers []interval
	anyName                 bool
}

var anywhere = []interval{{end: point{family: beyond}}}

// NewRule prepares a rule. One that names no peer matches all of IPv4, as Google has it.
func NewRule(spec Spec) *Rule {
	peers, locals := addresses(spec.PeerRanges...), addresses(spec.LocalRanges...)
	if len(spec.PeerRanges)+len(spec.PeerNames)+len(spec.OtherPeers) == 0 {
		peers = addresses(allIPv4.String())
	}
	services, _ := ParseServices(spec.Services)
	rule := &Rule{spec, intervals(services.set), intervals(locals), intervals(peers), !spec.Egress && peers.ContainsPrefix(allIPv4)}
	if len(spec.LocalRanges) == 0 || locals.ContainsPrefix(allIPv4) || slices.Contains(spec.LocalRanges, "::/0") {
		rule.locals = anywhere
	}
	return rule
}

// Unsure reports a rule with parts that cannot be resolved.
func (s *Spec) Unsure() bool { return len(s.OtherPeers)+len(s.Conditions) > 0 }

// appliesTo is false for a nil rule.
func (r *Rule) appliesTo(egress bool, identities []string) bool {
	return r != nil && !r.Disabled && r.Egress == egress &&
		(len(r.Targets) == 0 || slices.ContainsFunc(r.Targets, func(name string) bool { return slices.Contains(identities, name) }))
}

// Layer is one policy, or a network's own rules. One with a Region counts only for the VMs there.
type Layer struct {
	Region string
	Rules  []*Rule
}

// Network is the layers in the order in which Google evaluates them. After them, ingress is denied and egress allowed.
type Network struct{ Layers []Layer }

// Class is what makes the rules treat VMs alike.
type Class struct {
	Identities []string // tags and the account
	Region     string
}

// Interface is one of a VM's. An address that is not known is taken to be in any range.
type Interface struct {
	Class
	IPv4, IPv6 Stack
}

// Stack is what an interface has of one address family.
type Stack struct {
	Enabled, Public bool
	Address         netip.Addr
}
