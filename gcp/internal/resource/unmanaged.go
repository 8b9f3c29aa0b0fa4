package gcp

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf"
)

// sweep collects what no state holds.
type sweep struct {
	session  *session
	managed  func(key string) bool
	strays   []contract.Stray
	failures []error
}

func (s *session) Unmanaged(near []string, managed func(key string) bool) ([]contract.Stray, []error) {
	found := &sweep{session: s, managed: managed}
	others := map[string]bool{}
	for _, name := range near {
		if segment(name, 4) == "workloads" {
			others[path.Dir(name)] = true
		} else if strings.HasPrefix(name, "projects/") {
			others[firstSegments(name, 2)] = true
		}
	}
	for _, project := range computeProjectsOf(near) {
		found.project(project)
		delete(others, project)
	}
	for _, parent := range slices.Sorted(maps.Keys(others)) {
		if strings.HasPrefix(parent, "organizations/") {
			sweepFor(found, workloadLists, parent, strayWorkload)
			continue
		}
		// Here Terraform manages no Compute resource, so a disabled API only means that there is none to find.
		before := len(found.failures)
		found.project(parent)
		found.failures = append(found.failures[:before], slices.DeleteFunc(found.failures[before:], apiDisabled)...)
	}
	return found.strays, found.failures
}

func (s *sweep) project(name string) {
	sweepFor(s, instances, name, strayInstance)
	sweepFor(s, firewalls, name, strayFirewall)
}

func sweepFor[T any](found *sweep, c *collection[T], parent string, describe func(*T) contract.Stray) {
	listed, err := c.all(found.session, parent)
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if found.managed(name) {
			continue
		}
		stray, malformed := guarded(func() (contract.Stray, error) { return describe(listed[name]), nil })
		if err = cmp.Or(err, malformed); malformed != nil {
			continue
		}
		if stray.Owner != "" {
			stray.Severity, stray.Message = info, "it is in no state, and belongs to "+stray.Owner
		}
		stray.Resource, stray.Console = name, consoleLink(stray.Type, name)
		stray.Import = fmt.Sprintf("import {\n  to = %s.%s\n  id = %s\n}", stray.Type, terraformName(shortName(name)), tf.Quote(name))
		found.strays = append(found.strays, stray)
	}
	if err != nil {
		found.failures = append(found.failures, err)
	}
}

func terraformName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

func strayInstance(i *compute.Instance) contract.Stray {
	stray := contract.Stray{Type: instanceTypeName, Severity: medium, Message: "this VM is in no state"}
	if slices.ContainsFunc(i.NetworkInterfaces, func(n *nic) bool { return len(n.AccessConfigs)+len(n.Ipv6AccessConfigs) > 0 }) {
		stray.Severity, stray.Message = high, "this VM is in no state, and has a public address"
	}
	values := metadataMap(i.Metadata)
	_, gkeNode := i.Labels["goog-gke-node"]
	switch creator := values["created-by"]; {
	case gkeNode || values["kube-env"] != "" || i.Labels["goog-k8s-cluster-name"] != "":
		stray.Owner = strings.TrimSpace("GKE " + i.Labels["goog-k8s-cluster-name"])
	case i.Labels["goog-dataproc-cluster-name"] != "" || values["dataproc-cluster-name"] != "":
		stray.Owner = strings.TrimSpace("Dataproc " + i.Labels["goog-dataproc-cluster-name"])
	case i.Labels["dataflow_job_id"] != "":
		stray.Owner = "Dataflow"
	case strings.Contains(creator, "/instanceGroupManagers/"):
		stray.Owner = "the instance group " + shortName(creator)
	}
	return stray
}

var generatedByGKE = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(gke-.+-[0-9a-f]{8}-[a-z]+$|k8s-fw-|k8s2-[0-9a-z]{8}-|gkegw1-)`)
})

func strayFirewall(f *firewall) contract.Stray {
	stray := contract.Stray{Type: firewallTypeName, Severity: low, Message: "this rule is in no state"}
	if len(f.Allowed) > 0 && !f.Disabled {
		stray.Severity = medium
		stray.Message += ", and allows " + fields.Enumerate(allowed(f))
		if !egress(f.Direction) && slices.ContainsFunc(f.SourceRanges, isWorld) {
			stray.Severity = critical
			stray.Message += " from anywhere"
		}
	}
	switch {
	case strings.HasPrefix(f.Name, "default-allow-"):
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

func strayWorkload(w *workloadSummary) contract.Stray {
	return contract.Stray{Type: workloadTypeName, Severity: medium, Message: fmt.Sprintf("the workload %q is in no state", w.GetDisplayName())}
}
