package traffic

import (
	"net/netip"
	"slices"
	"sync"

	"go4.org/netipx"
)

// ParseRange reads a CIDR range or a bare address, and clears the host bits.
func ParseRange(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err == nil
}

// IsWorld reports a range that covers every address of its family.
func IsWorld(text string) bool {
	prefix, ok := ParseRange(text)
	return ok && prefix.Bits() == 0
}

func addresses(ranges ...string) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, text := range ranges {
		if prefix, ok := ParseRange(text); ok {
			builder.AddPrefix(prefix)
		}
	}
	return build(&builder)
}

func build(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet() // it fails only on invalid input, which is never added
	return set
}

func combine(a *netipx.IPSet, operate func(*netipx.IPSetBuilder, *netipx.IPSet), b *netipx.IPSet) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddSet(a)
	operate(&builder, b)
	return build(&builder)
}

func subtract(a, b *netipx.IPSet) *netipx.IPSet {
	return combine(a, (*netipx.IPSetBuilder).RemoveSet, b)
}

func intersect(a, b *netipx.IPSet) *netipx.IPSet {
	return combine(a, (*netipx.IPSetBuilder).Intersect, b)
}

func union(a, b *netipx.IPSet) *netipx.IPSet { return combine(a, (*netipx.IPSetBuilder).AddSet, b) }

func empty(set *netipx.IPSet) bool { return len(set.Ranges()) == 0 }

// Flow is every connection between one of some peers and one of some local addresses, on one of some services.
type Flow struct {
	peers *netipx.IPSet
	// names are peers too: each is a VM with just that tag or account, and in no range short of everything.
	names    []string
	locals   *netipx.IPSet
	services *netipx.IPSet
}

func (f Flow) empty() bool {
	return empty(f.peers) && len(f.names) == 0 || empty(f.locals) || empty(f.services)
}

func (f Flow) size() int { return len(f.peers.Ranges()) + len(f.names) + len(f.services.Ranges()) }

func (f Flow) namesWhere(keep bool, other []string) []string {
	return slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return slices.Contains(other, name) != keep })
}

func (f Flow) overlaps(other Flow) bool {
	return f.services.Overlaps(other.services) && f.locals.Overlaps(other.locals) &&
		(f.peers.Overlaps(other.peers) || len(f.namesWhere(true, other.names)) > 0)
}

// split divides f into the part inside other and the parts outside it.
func (f Flow) split(other Flow) (inside, outside []Flow) {
	if !f.overlaps(other) {
		return nil, []Flow{f}
	}
	both := Flow{intersect(f.peers, other.peers), f.namesWhere(true, other.names), intersect(f.locals, other.locals), intersect(f.services, other.services)}
	outside = []Flow{
		{subtract(f.peers, other.peers), f.namesWhere(false, other.names), f.locals, f.services},
		{both.peers, both.names, subtract(f.locals, other.locals), f.services},
		{both.peers, both.names, both.locals, subtract(f.services, other.services)},
	}
	return []Flow{both}, slices.DeleteFunc(outside, Flow.empty)
}

// merged joins flows that differ only in their peers, and then those that differ only in their services.
func merged(flows []Flow) []Flow {
	flows = joinWhere(flows, func(a, b Flow) bool { return a.services.Equal(b.services) })
	return joinWhere(flows, func(a, b Flow) bool { return a.peers.Equal(b.peers) && slices.Equal(a.names, b.names) })
}

func joinWhere(flows []Flow, joinable func(a, b Flow) bool) []Flow {
	var joined []Flow
	for _, f := range flows {
		i := slices.IndexFunc(joined, func(g Flow) bool { return joinable(f, g) && f.locals.Equal(g.locals) })
		if i < 0 {
			joined = append(joined, f)
			continue
		}
		names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.names, joined[i].names))))
		joined[i] = Flow{union(f.peers, joined[i].peers), names, f.locals, union(f.services, joined[i].services)}
	}
	return joined
}

// Services lists the protocols and ports.
func (f Flow) Services() []string { return Services{f.services}.Strings() }

// Peers lists the far end's ranges, tags and accounts or, where that is shorter, 0.0.0.0/0 and its exceptions.
// Beside the whole internet, tags and accounts go without saying.
func (f Flow) Peers() (peers, except []string) {
	if !f.World() {
		return append(prefixes(f.peers), f.names...), nil
	}
	everything := addresses(allIPv4.String())
	peers, except = prefixes(union(f.peers, everything)), prefixes(subtract(everything, f.peers))
	if listed := prefixes(f.peers); len(listed) <= len(peers)+len(except) {
		return listed, nil
	}
	return peers, except
}

// Locals lists the ranges that the VM's own address must be in, or nothing where any will do.
func (f Flow) Locals() []string {
	if f.locals.ContainsPrefix(allIPv4) {
		return nil
	}
	return prefixes(f.locals)
}

// Covers reports whether a VM with this address is at the local end. An unknown address is taken to be.
func (f Flow) Covers(local string) bool {
	address, err := netip.ParseAddr(local)
	return err != nil || f.locals.Contains(address) || !f.locals.OverlapsPrefix(allIPv4)
}

// World reports whether the peers take in a large part of the internet: a public /8, or an IPv6 /16.
func (f Flow) World() bool {
	return slices.ContainsFunc(subtract(f.peers, notPublic()).Prefixes(), func(p netip.Prefix) bool {
		return p.Bits() <= 8 || p.Addr().Is6() && p.Bits() <= 16
	})
}

// CoverTheWorld is Flow.World for some ranges. It passes over any text that is no range.
func CoverTheWorld(ranges []string) bool { return Flow{peers: addresses(ranges...)}.World() }

var notPublic = sync.OnceValue(func() *netipx.IPSet {
	return addresses("0.0.0.0/8", "10.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3", "fc00::/6")
})

var allIPv4 = netip.PrefixFrom(netip.IPv4Unspecified(), 0)

func prefixes(set *netipx.IPSet) []string {
	var texts []string
	for _, prefix := range set.Prefixes() {
		texts = append(texts, prefix.String())
	}
	return texts
}
