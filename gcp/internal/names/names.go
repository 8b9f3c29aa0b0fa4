package gcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// segment returns one part of a resource name: of projects/P/zones/Z, 1 is P and 3 is Z.
func segment(name string, index int) string {
	for range index {
		_, name, _ = strings.Cut(name, "/")
	}
	part, _, _ := strings.Cut(name, "/")
	return part
}

func firstSegments(name string, count int) string {
	parts := strings.SplitN(name, "/", count+1)
	return strings.Join(parts[:min(count, len(parts))], "/")
}

func lastSegments(name string, count int) string {
	start := len(name)
	for range count {
		if start = strings.LastIndexByte(name[:start], '/'); start < 0 {
			return name
		}
	}
	return name[start+1:]
}

func shortName(link string) string { return lastSegments(link, 1) }

func projectOf(name string) string { return segment(name, 1) }

// relative strips a link of its host, API version and query.
func relative(link string) string {
	link, _, _ = strings.Cut(link, "?")
	if strings.HasPrefix(link, "projects/") {
		return link
	}
	if _, rest, ok := strings.Cut(link, "/projects/"); ok {
		return "projects/" + rest
	}
	return strings.TrimPrefix(link, "/")
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// checkName refuses a name that is incomplete, or that would not stay one path in a URL.
func checkName(name string, segments int) error {
	parts := strings.Split(name, "/")
	if len(parts) != segments || slices.ContainsFunc(parts, func(part string) bool {
		return strings.Trim(part, ".") == "" || strings.ContainsFunc(part, func(r rune) bool { return !isNameCharacter(r) })
	}) {
		return fmt.Errorf("its attributes do not make a valid resource name (%q)", name)
	}
	return nil
}

func isNameCharacter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("-_.:@", r)
}

// withProjectID checks a name that starts with projects/, and puts the project's id in place of its number.
func (s *session) withProjectID(name string, segments int) (string, error) {
	if err := checkName(name, segments); err != nil {
		return "", err
	}
	number := projectOf(name)
	if !isNumber(number) {
		return name, nil
	}
	id, err := s.projectID(number)
	return strings.Replace(name, number, id, 1), err
}

// place is where a kind of Compute resource lives.
type place struct{ segment, attribute string }

var (
	global   = place{segment: "global"}
	regional = place{"regions", "region"}
	zonal    = place{"zones", "zone"}
)

// locate names a Compute resource from its attributes, never from its id, whose form varies with the provider's version.
// attribute may hold a name or a link; a link's project and location win.
func (s *session) locate(values value.Value, where place, kind, attribute string) (string, error) {
	given, link := relative(values.Get(attribute).Text()), relative(values.Get("self_link").Text())
	project := shortName(values.Get("project").Text())
	if strings.HasPrefix(given, "projects/") {
		link, project = strings.Replace(given, "/iap_tunnel/", "/", 1), ""
	}
	if link != "" && (project == "" || isNumber(project)) {
		project = projectOf(link)
	}
	if where == global {
		return s.withProjectID("projects/"+project+"/global/"+kind+"/"+shortName(given), 5)
	}
	location := cmp.Or(segment(link, 3), shortName(values.Get(where.attribute).Text()))
	return s.withProjectID("projects/"+project+"/"+where.segment+"/"+location+"/"+kind+"/"+shortName(given), 6)
}

// byName identifies a Compute resource that has a name attribute.
func byName(where place, kind string) func(*session, value.Value) (contract.Identity, error) {
	return func(s *session, values value.Value) (contract.Identity, error) {
		if err := checkName(values.Get("name").Text(), 1); err != nil {
			return contract.Identity{}, err
		}
		return identity(s.locate(values, where, kind, "name"))
	}
}

func identity(name string, err error) (contract.Identity, error) {
	return contract.Identity{Resource: name, Key: name}, err
}
