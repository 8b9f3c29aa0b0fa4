package auditlog

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/internal/contract"
)

// spelling is what the spellings of one name have in common.
type spelling struct {
	name              string
	project, location string   // empty where the name does not say
	steps             []string // such as "clusters/main" and "nodePools/default"
}

func spell(name string) spelling {
	s := spelling{name: name}
	parts := strings.Split(name, "/")
	for i := 0; i+1 < len(parts); i += 2 {
		switch kind, id := parts[i], parts[i+1]; kind {
		case "global", "iap_tunnel":
			i--
		case "projects":
			if id != "-" && id != "_" && !names.IsNumber(id) {
				s.project = id
			}
		case "zones", "regions", "locations":
			s.location = id
		default:
			s.steps = append(s.steps, strings.ToLower(kind+"/"+id))
		}
	}
	if s.steps == nil {
		s.steps = []string{"the project"}
	}
	return s
}

func (s *spelling) last() string { return s.steps[len(s.steps)-1] }

func (s *spelling) mayBeNear(other *spelling) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	// Both a VM and a Cloud SQL server are instances, but only a VM's name has a location.
	sameKind := !strings.HasPrefix(s.steps[0], "instances/") || (s.location == "") == (other.location == "")
	return sameKind && agree(s.project, other.project) && agree(s.location, other.location)
}

// Index implements contract.Log. It errs towards too many, since a match only causes a read.
func (Entries) Index(resources []string) func(*contract.LogEntry) []string {
	// A provider's id may not say what its parts are, and is then filed under each.
	byLast, byParent, byPart := map[string][]*spelling{}, map[string][]*spelling{}, map[string][]*spelling{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(resources))) {
		s := spell(name)
		if root := names.Segment(name, 0); root != "projects" && root != "folders" && root != "organizations" {
			for part := range strings.SplitSeq(name, "/") {
				byPart[part] = append(byPart[part], &spelling{name: name, steps: []string{part}})
			}
			continue
		}
		byLast[s.last()] = append(byLast[s.last()], &s)
		for _, step := range s.steps[:len(s.steps)-1] {
			byParent[step] = append(byParent[step], &s)
		}
	}
	return func(entry *contract.LogEntry) (found []string) {
		s := spell(entry.Resource)
		candidates := slices.Concat(byLast[s.last()], byParent[s.last()])
		if s.last() != "the project" {
			candidates = append(candidates, byPart[names.Short(entry.Resource)]...)
		}
		for _, step := range s.steps[:len(s.steps)-1] {
			candidates = append(candidates, byLast[step]...)
		}
		if disk, is := strings.CutPrefix(s.last(), "disks/"); is { // a boot disk has its VM's name
			candidates = append(candidates, byLast["instances/"+disk]...)
		}
		for _, candidate := range candidates {
			if candidate.mayBeNear(&s) && !slices.Contains(found, candidate.name) {
				found = append(found, candidate.name)
			}
		}
		return found
	}
}
