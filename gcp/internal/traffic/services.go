// Package traffic works out which connections a network's firewall rules let through.
package traffic

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"go4.org/netipx"
)

const maxPort = 65535

var protocolNumbers = map[string]int{"icmp": 1, "ipip": 4, "tcp": 6, "udp": 17, "esp": 50, "ah": 51, "sctp": 132}

// Services is a set of protocols and ports. Each pair is kept as the address
// 0.PROTOCOL.PORT.PORT, which lets netipx do the interval arithmetic.
type Services struct{ set *netipx.IPSet }

func service(protocol, port int) netip.Addr {
	return netip.AddrFrom4([4]byte{0, byte(protocol), byte(port >> 8), byte(port)})
}

func splitService(encoded netip.Addr) (protocol, port int) {
	b := encoded.As4()
	return int(b[1]), int(b[2])<<8 | int(b[3])
}

// ParseServices reads entries such as "tcp:22", "17:1000-2000", "icmp" and "all".
// It returns those that it cannot read too.
func ParseServices(entries []string) (services Services, unread []string) {
	var builder netipx.IPSetBuilder
	for _, entry := range entries {
		if span := parseService(entry); span.IsValid() {
			builder.AddRange(span)
		} else {
			unread = append(unread, entry)
		}
	}
	return Services{build(&builder)}, unread
}

func parseService(entry string) netipx.IPRange {
	name, ports, hasPorts := strings.Cut(strings.ToLower(entry), ":")
	if name == "all" {
		return netipx.IPRangeFrom(service(0, 0), service(255, maxPort))
	}
	protocol, named := protocolNumbers[name]
	if !named {
		number, err := strconv.ParseUint(name, 10, 8)
		if err != nil {
			return netipx.IPRange{}
		}
		protocol = int(number)
	}
	if !hasPorts {
		return netipx.IPRangeFrom(service(protocol, 0), service(protocol, maxPort))
	}
	first, last, isRange := strings.Cut(ports, "-")
	if !isRange {
		last = first
	}
	from, fromErr := strconv.ParseUint(first, 10, 16)
	to, toErr := strconv.ParseUint(last, 10, 16)
	if fromErr != nil || toErr != nil {
		return netipx.IPRange{}
	}
	return netipx.IPRangeFrom(service(protocol, int(from)), service(protocol, int(to)))
}

// Without returns the services that s has and other lacks.
func (s Services) Without(other Services) Services { return Services{subtract(s.set, other.set)} }

// Strings writes the set in the form that ParseServices reads. A run of whole
// protocols is written as "protocols 7-255".
func (s Services) Strings() []string {
	var entries []string
	for _, span := range s.set.Ranges() {
		protocol, from := splitService(span.From())
		lastProtocol, to := splitService(span.To())
		if protocol == lastProtocol {
			entries = append(entries, ports(protocol, from, to))
			continue
		}
		if from > 0 {
			entries = append(entries, ports(protocol, from, maxPort))
			protocol++
		}
		var tail []string
		if to < maxPort {
			tail = append(tail, ports(lastProtocol, 0, to))
			lastProtocol--
		}
		entries = append(append(entries, wholeProtocols(protocol, lastProtocol)...), tail...)
	}
	return entries
}

func wholeProtocols(first, last int) []string {
	switch {
	case first > last:
		return nil
	case first == last:
		return []string{ports(first, 0, maxPort)}
	case first == 0 && last == 255:
		return []string{"all"}
	default:
		return []string{fmt.Sprintf("protocols %d-%d", first, last)}
	}
}

func ports(protocol, from, to int) string {
	name := strconv.Itoa(protocol)
	for known, number := range protocolNumbers {
		if number == protocol {
			name = known
		}
	}
	switch {
	case from == 0 && to == maxPort:
		return name
	case from == to:
		return fmt.Sprintf("%s:%d", name, from)
	default:
		return fmt.Sprintf("%s:%d-%d", name, from, to)
	}
}
