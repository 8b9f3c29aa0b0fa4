package traffic

import (
	"cmp"
	"errors"
	"slices"

	"go4.org/netipx"
)

// ErrTooComplex reports a Budget that has run out.
var ErrTooComplex = errors.New("the network's rules overlap in too many ways")

// Budget bounds work that can grow with the square of the number of rules. It counts
// steps and not time, so that results are repeatable. A nil Budget has no end.
type Budget struct{ Steps int }

// cutCost is the steps that cutting one flow by another takes, where looking at a rule takes one.
const cutCost = 20

// Spend reports whether the steps were there to spend.
func (b *Budget) Spend(steps int) bool {
	if b == nil {
		return true
	}
	b.Steps -= steps
	return b.Steps >= 0
}

// Spec is a firewall rule in neutral terms. Tags and accounts are opaque names.
type Spec struct {
	Egress, Deny, Disabled bool
	Priority               int64
	PeerRanges, PeerNames  []string // the far end: any of these
	LocalRanges            []string // the VM's own address; none is any
	Targets                []string // none is every VM
	Services               []string
}

// Rule is a Spec that is ready to evaluate.
type Rule struct {
	Spec
	flow Flow
}

// NewRule prepares a rule. One that names no peer matches all of IPv4, as Google has it.
func NewRule(spec Spec) *Rule {
	peers, locals := addresses(spec.PeerRanges...), addresses(spec.LocalRanges...)
	if len(spec.PeerRanges)+len(spec.PeerNames) == 0 {
		peers = addresses("0.0.0.0/0")
	}
	if len(spec.LocalRanges) == 0 || locals.ContainsPrefix(allIPv4) {
		locals = addresses("0.0.0.0/0", "::/0")
	}
	services, _ := ParseServices(spec.Services)
	return &Rule{spec, Flow{peers, slices.Compact(slices.Sorted(slices.Values(spec.PeerNames))), locals, services.set}}
}

// Query is whose traffic is asked about.
type Query struct {
	Egress bool
	VM     []string // the local VM's tags and account
	Peers  []string // the tags and accounts to tell apart at the far end, sorted
}

// match returns what the rule matches for the query. A nil rule matches nothing.
func (r *Rule) match(q Query) (Flow, bool) {
	if r == nil || r.Disabled || r.Egress != q.Egress || !r.AppliesTo(q.VM) {
		return Flow{&netipx.IPSet{}, nil, &netipx.IPSet{}, &netipx.IPSet{}}, false
	}
	flow := r.flow
	if !r.Egress && flow.peers.ContainsPrefix(allIPv4) {
		flow.names = q.Peers
	}
	return flow, true
}

// AppliesTo reports whether the rule targets a VM with these tags and account.
func (r *Rule) AppliesTo(vm []string) bool {
	return r != nil && (len(r.Targets) == 0 || slices.ContainsFunc(r.Targets, func(name string) bool { return slices.Contains(vm, name) }))
}

// Touches reports whether two rules have a direction and a service in common.
func (r *Rule) Touches(other *Rule) bool {
	return other != nil && r.Egress == other.Egress && r.flow.services.Overlaps(other.flow.services)
}

// Network is the rules of one network, strongest first.
type Network []*Rule

// NewNetwork orders rules as Google does: lowest priority number first, and deny before allow.
func NewNetwork(rules ...*Rule) Network {
	rank := func(r *Rule) int64 {
		if r.Deny {
			return 2 * r.Priority
		}
		return 2*r.Priority + 1
	}
	rules = slices.DeleteFunc(slices.Clone(rules), func(r *Rule) bool { return r == nil })
	slices.SortStableFunc(rules, func(a, b *Rule) int { return cmp.Compare(rank(a), rank(b)) })
	return rules
}

// decide splits flows into those that the network allows and those that it denies.
func (n Network) decide(q Query, undecided []Flow, budget *Budget) (allowed, denied []Flow, err error) {
	for _, rule := range n {
		if len(undecided) == 0 {
			break
		}
		if !budget.Spend(len(undecided)) {
			return nil, nil, ErrTooComplex
		}
		matched, applies := rule.match(q)
		if !applies || !slices.ContainsFunc(undecided, matched.overlaps) {
			continue
		}
		var rest []Flow
		for _, flow := range undecided {
			inside, outside := flow.split(matched)
			if rule.Deny {
				denied = append(denied, inside...)
			} else {
				allowed = append(allowed, inside...)
			}
			rest = append(rest, outside...)
			budget.Spend(len(inside) * (cutCost + flow.size() + matched.size()))
		}
		undecided = rest
	}
	if q.Egress { // the implied rules
		return append(allowed, undecided...), denied, nil
	}
	return allowed, append(denied, undecided...), nil
}

// Change is one rule as it was wanted and as it is, each in its network. Either rule may be nil.
type Change struct {
	Wanted, Live               *Rule
	WantedNetwork, LiveNetwork Network
	Budget                     *Budget
}

// Effect is what a Change does to one query's traffic.
type Effect struct {
	Allowed, Blocked []Flow
	// Opened is what the rule now lets in of itself, even where another rule did already.
	Opened []Flow
}

// Effect looks only at traffic that the two forms of the rule treat differently.
func (c Change) Effect(q Query) (Effect, error) {
	wanted, wantedApplies := c.Wanted.match(q)
	live, liveApplies := c.Live.match(q)
	var lost, gained, shared []Flow
	if wantedApplies {
		_, lost = wanted.split(live)
	}
	if liveApplies {
		shared, gained = live.split(wanted)
	}
	if shared != nil && c.Wanted.Deny != c.Live.Deny {
		gained, shared = append(gained, shared...), nil
	} else if shared != nil && c.Wanted.Priority == c.Live.Priority {
		shared = nil
	}
	nowAllowed, nowDenied, err := c.LiveNetwork.decide(q, slices.Concat(lost, gained, shared), c.Budget)
	_, allowed, allowedErr := c.WantedNetwork.decide(q, nowAllowed, c.Budget)
	blocked, _, blockedErr := c.WantedNetwork.decide(q, nowDenied, c.Budget)
	var opened []Flow
	if liveApplies && !c.Live.Deny && err == nil {
		opened, _, err = c.LiveNetwork.decide(q, gained, c.Budget)
	}
	return Effect{merged(allowed), merged(blocked), opened}, cmp.Or(err, allowedErr, blockedErr)
}

// Weakens reports whether the change goes in a dangerous direction whatever else the
// network holds: an allow that matches more, or a deny that matches less.
func (c Change) Weakens(q Query) bool {
	alone := Change{c.Wanted, c.Live, NewNetwork(c.Wanted), NewNetwork(c.Live), nil}
	if c.Wanted != nil && c.Wanted.Deny {
		open := NewRule(Spec{Egress: q.Egress, Priority: maxPort + 1, PeerRanges: []string{"0.0.0.0/0", "::/0"}, Services: []string{"all"}})
		alone.WantedNetwork, alone.LiveNetwork = NewNetwork(c.Wanted, open), NewNetwork(c.Live, open)
	}
	effect, _ := alone.Effect(q) // it has no budget to run out of
	return len(effect.Allowed) > 0
}
