package gcp

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/gcp/internal/traffic"
	"github.com/driftaudit/driftaudit/internal/fields"
)

// The comparisons that several types share.
var (
	link      = fields.Matching("link", sameLink)
	links     = fields.SetOf(link)
	image     = fields.Matching("image or family", sameImage)
	cidr      = fields.Matching("range", sameRange)
	cidrs     = fields.SetSpelled("set of ranges", canonicalRange)
	emails    = fields.SetSpelled("set of emails", strings.ToLower)
	timestamp = fields.Spelled("time", func(text string) string {
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return at.UTC().String()
		}
		return text
	})
	kmsKey = fields.Matching("key without version", func(l fields.Lookups, a, b string) bool {
		a, _, _ = strings.Cut(a, "/cryptoKeyVersions/")
		b, _, _ = strings.Cut(b, "/cryptoKeyVersions/")
		return sameLink(l, a, b)
	})
)

// sameLink matches a name, a partial path or a link to a fuller one that ends in it.
func sameLink(l fields.Lookups, a, b string) bool {
	if a, b = relative(a), relative(b); len(a) > len(b) {
		a, b = b, a
	}
	if !strings.HasPrefix(a, "projects/") || !strings.HasPrefix(b, "projects/") {
		return a == b || a != "" && (strings.HasSuffix(b, "/"+a) || sameShorthand(a, b))
	}
	projectA, projectB := projectOf(a), projectOf(b)
	return a[len("projects/"+projectA):] == b[len("projects/"+projectB):] && sameProject(l, projectA, projectB)
}

// sameShorthand matches the provider's PROJECT/NAME and REGION/NAME forms, which leave out the collections.
func sameShorthand(short, full string) bool {
	if shortName(short) != shortName(full) {
		return false
	}
	rest := strings.Split(full, "/")
	for part := range strings.SplitSeq(short, "/") {
		at := slices.Index(rest, part)
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

func sameProject(l fields.Lookups, a, b string) bool {
	switch {
	case isNumber(a) == isNumber(b):
		return a == b
	case isNumber(a):
		return l.ProjectID(a) == b
	default:
		return l.ProjectID(b) == a
	}
}

// imageName is any of the provider's ways to name an image or a family.
type imageName struct {
	project, name string
	family, exact bool // a bare name is neither, since it may be both
}

func parseImage(text string) imageName {
	text = relative(text)
	parsed := imageName{name: shortName(text), family: strings.Contains("/"+text, "/family/")}
	parsed.exact = !parsed.family && strings.Contains(text, "global/images/")
	if first := segment(text, 0); first == "projects" {
		parsed.project = projectOf(text)
	} else if first != text && first != "global" && first != "family" {
		parsed.project = first
	}
	return parsed
}

func sameImage(l fields.Lookups, a, b string) bool {
	loose, exact := parseImage(a), parseImage(b)
	if loose.exact {
		loose, exact = exact, loose
	}
	switch {
	case a == "" || b == "" || loose.project != "" && exact.project != "" && !sameProject(l, loose.project, exact.project):
		return false
	case loose.name == exact.name:
		return true
	default:
		return !loose.exact && exact.exact && exact.project != "" &&
			l.ImageInFamily("projects/"+exact.project+"/global/images/"+exact.name, loose.name)
	}
}

func canonicalRange(text string) string {
	if prefix, ok := traffic.ParseRange(text); ok {
		return prefix.String()
	}
	return text
}

// sameRange also matches a bare mask, which asks Google for any range of that size.
func sameRange(_ fields.Lookups, a, b string) bool {
	if strings.HasPrefix(b, "/") {
		a, b = b, a
	}
	if prefix, ok := traffic.ParseRange(b); ok && strings.HasPrefix(a, "/") {
		return a[1:] == strconv.Itoa(prefix.Bits())
	}
	return canonicalRange(a) == canonicalRange(b)
}

// address compares IP addresses. Terraform also takes the name of a reserved address, which proves nothing.
var address = fields.Matching("address", func(_ fields.Lookups, a, b string) bool {
	first, firstErr := netip.ParseAddr(firstSegments(a, 1))
	second, secondErr := netip.ParseAddr(firstSegments(b, 1))
	return a != "" && b != "" && (firstErr != nil || secondErr != nil || first == second)
})

func isWorld(text string) bool {
	prefix, ok := traffic.ParseRange(text)
	return ok && prefix.Bits() == 0
}
