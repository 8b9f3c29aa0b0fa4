package traffic

import (
	"flag"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20261225") // the command line can still override it
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// packet is one connection. Its far end is an address, or a VM with one tag or account.
type packet struct {
	peer, local    string
	protocol, port int
}

// matchesPacket and allows are the plain reading of Google's rules, one packet at a time.
func matchesPacket(s *Spec, q Query, p packet) bool {
	if s == nil || s.Disabled || s.Egress != q.Egress {
		return false
	}
	within := func(ranges []string, address string) bool {
		return slices.ContainsFunc(ranges, func(r string) bool { return netip.MustParsePrefix(r).Contains(netip.MustParseAddr(address)) })
	}
	ranges := s.PeerRanges
	if len(ranges)+len(s.PeerNames) == 0 {
		ranges = []string{"0.0.0.0/0"}
	}
	peer := slices.Contains(s.PeerNames, p.peer) || !s.Egress && slices.Contains(ranges, "0.0.0.0/0")
	if !strings.HasPrefix(p.peer, "tag:") {
		peer = within(ranges, p.peer)
	}
	targeted := len(s.Targets) == 0 || slices.ContainsFunc(s.Targets, func(name string) bool { return slices.Contains(q.VM, name) })
	return peer && targeted && (len(s.LocalRanges) == 0 || within(s.LocalRanges, p.local)) &&
		slices.ContainsFunc(s.Services, func(entry string) bool { return serves(entry, p) })
}

func serves(entry string, p packet) bool {
	protocol, ports, hasPorts := strings.Cut(entry, ":")
	if protocol != "all" && map[string]int{"tcp": 6, "6": 6, "udp": 17, "icmp": 1}[protocol] != p.protocol {
		return false
	}
	bounds := strings.Split(ports, "-")
	from, _ := strconv.Atoi(bounds[0])
	to, _ := strconv.Atoi(bounds[len(bounds)-1])
	return !hasPorts || from <= p.port && p.port <= to
}

func allows(specs []*Spec, q Query, p packet) bool {
	var winner *Spec
	for _, s := range specs {
		if matchesPacket(s, q, p) && (winner == nil || s.Priority < winner.Priority || s.Priority == winner.Priority && s.Deny) {
			winner = s
		}
	}
	if winner == nil {
		return q.Egress
	}
	return !winner.Deny
}

func holds(flows []Flow, p packet) bool {
	return slices.ContainsFunc(flows, func(f Flow) bool {
		address, err := netip.ParseAddr(p.peer)
		return (slices.Contains(f.names, p.peer) || err == nil && f.peers.Contains(address)) &&
			f.locals.Contains(netip.MustParseAddr(p.local)) && f.services.Contains(service(p.protocol, p.port))
	})
}

func some(t *rapid.T, least int, from ...string) []string {
	return rapid.SliceOfN(rapid.SampledFrom(from), least, 2).Draw(t, "some")
}

func anySpec(t *rapid.T, egress bool) *Spec {
	s := &Spec{
		Egress: egress, Deny: rapid.Bool().Draw(t, "deny"), Disabled: rapid.IntRange(0, 9).Draw(t, "disabled") == 9,
		Priority:    rapid.SampledFrom([]int64{0, 1000, 1000, 65535}).Draw(t, "priority"),
		PeerRanges:  some(t, 0, "0.0.0.0/0", "10.0.0.0/8", "10.0.0.0/24", "10.0.0.128/25", "203.0.113.7/32", "::/0"),
		LocalRanges: some(t, 0, "10.1.0.0/16", "10.1.1.0/24"),
		Targets:     some(t, 0, "tag:web", "tag:db"),
		Services:    some(t, 1, "all", "tcp", "tcp:22", "6:20-80", "tcp:80-443", "udp:53", "icmp"),
	}
	if !egress {
		s.PeerNames = some(t, 0, "tag:lb", "tag:bastion")
	}
	return s
}

func rules(specs []*Spec) (all []*Rule) {
	for _, s := range specs {
		var rule *Rule
		if s != nil {
			rule = NewRule(*s)
		}
		all = append(all, rule)
	}
	return all
}

func TestEffectAgreesWithAPacketByPacketEvaluator(t *testing.T) {
	var packets []packet
	for _, peer := range []string{"8.8.8.8", "10.0.0.1", "10.0.0.128", "10.9.9.9", "203.0.113.7", "203.0.113.8", "2001:db8::1", "tag:lb", "tag:bastion"} {
		for _, local := range []string{"10.1.1.1", "10.1.2.1", "10.2.0.1"} {
			for _, s := range [][2]int{{6, 19}, {6, 22}, {6, 80}, {6, 81}, {6, 444}, {17, 53}, {17, 54}, {1, 0}, {47, 0}} {
				packets = append(packets, packet{peer, local, s[0], s[1]})
			}
		}
	}
	changed := 0
	rapid.Check(t, func(t *rapid.T) {
		q := Query{Egress: rapid.Bool().Draw(t, "egress"), VM: some(t, 0, "tag:web", "tag:db"), Peers: []string{"tag:bastion", "tag:lb"}}
		spec := rapid.Custom(func(t *rapid.T) *Spec { return anySpec(t, q.Egress) })
		others, maybe := rapid.SliceOfN(spec, 0, 5).Draw(t, "others"), rapid.OneOf(spec, spec, spec, rapid.Just[*Spec](nil))
		wanted := append([]*Spec{maybe.Draw(t, "wanted")}, others...)
		live := append([]*Spec{maybe.Draw(t, "live")}, others...)
		effect, err := Change{rules(wanted)[0], rules(live)[0], NewNetwork(rules(wanted)...), NewNetwork(rules(live)...), nil}.Effect(q)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range packets {
			if q.Egress && strings.HasPrefix(p.peer, "tag:") {
				continue
			}
			before, after := allows(wanted, q, p), allows(live, q, p)
			if holds(effect.Allowed, p) != (after && !before) || holds(effect.Blocked, p) != (before && !after) {
				t.Fatalf("%+v: allowed before %t, after %t; effect says newly allowed %t, blocked %t", p, before, after, holds(effect.Allowed, p), holds(effect.Blocked, p))
			}
			if before != after {
				changed++
			}
		}
	})
	if changed == 0 {
		t.Error("no generated change had any effect")
	}
}

func TestServicesAreWrittenInTheirShortestForm(t *testing.T) {
	for _, test := range []struct{ have, without, want string }{
		{"TCP:80 6:81 tcp:82-90", "", "tcp:80-90"},
		{"tcp:0-65535 17", "udp:53", "tcp udp:0-52 udp:54-65535"},
		{"all", "", "all"},
		{"all", "tcp:22", "protocols_0-5 tcp:0-21 tcp:23-65535 protocols_7-255"},
	} {
		have, _ := ParseServices(strings.Fields(test.have))
		without, _ := ParseServices(strings.Fields(test.without))
		got := strings.ReplaceAll(strings.Join(have.Without(without).Strings(), " "), "protocols ", "protocols_")
		if got != test.want {
			t.Errorf("%s without %s = %s, want %s", test.have, test.without, got, test.want)
		}
	}
	_, unread := ParseServices([]string{"tcp:99999", "gre?", "tcp:9-1", "udp"})
	if diff := cmp.Diff([]string{"tcp:99999", "gre?", "tcp:9-1"}, unread); diff != "" {
		t.Error(diff)
	}
}
