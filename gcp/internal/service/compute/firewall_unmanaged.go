package compute

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/traffic"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
)

var generatedByGKE = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(gke-.+-[0-9a-f]{8}-[a-z]+$|k8s-fw-|k8s2-[0-9a-z]{8}-|gkegw1-)`)
})

func strayFirewall(f *firewall) contract.Stray {
	stray := contract.Stray{Type: FirewallType, Severity: low, Message: "this rule is in no state"}
	if len(f.Allowed) > 0 && !f.Disabled {
		stray.Severity = medium
		stray.Message += ", and allows " + fields.Enumerate(Allowed(f))
		if !Egress(f.Direction) && slices.ContainsFunc(f.SourceRanges, traffic.IsWorld) {
			stray.Severity = critical
			stray.Message += " from anywhere"
		}
	}
	switch {
	case prepopulated(f):
		stray.Owner = "Google's default network"
	case stray.Severity == critical: // anyone can choose a prefix, so only the full form of GKE's own names excuses this
		if generatedByGKE().MatchString(f.Name) {
			stray.Owner = "GKE"
		}
	case strings.HasPrefix(f.Name, "gke-") || strings.HasPrefix(f.Name, "k8s-") || generatedByGKE().MatchString(f.Name):
		stray.Owner = "GKE"
	}
	return stray
}

// prepopulated recognises the four rules that Google makes with a default network, while they are as it made them.
func prepopulated(f *firewall) bool {
	sources, services := everyIPv4, ""
	switch f.Name {
	case "default-allow-internal":
		sources, services = "10.128.0.0/9", "icmp tcp:0-65535 udp:0-65535"
	case "default-allow-ssh":
		services = "tcp:22"
	case "default-allow-rdp":
		services = "tcp:3389"
	case "default-allow-icmp":
		services = "icmp"
	}
	return services != "" && names.Short(f.Network) == "default" && f.Priority == 65534 && !Egress(f.Direction) &&
		slices.Equal(f.SourceRanges, []string{sources}) && strings.Join(slices.Sorted(slices.Values(Allowed(f))), " ") == services
}
