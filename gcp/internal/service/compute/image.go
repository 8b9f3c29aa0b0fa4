package compute

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/gcp/internal/api"
	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
)

var images = &read.Collection[compute.Image]{
	What: "images", Access: api.Needs("compute", "compute.images.get", "compute.images.getFromFamily"),
	Get: func(ctx context.Context, c *api.Client, name string) (*compute.Image, error) {
		if strings.Contains(name, "/family/") {
			return client(c).Images.GetFromFamily(names.Project(name), names.Short(name)).Context(ctx).Do()
		}
		return client(c).Images.Get(names.Project(name), names.Short(name)).Context(ctx).Do()
	},
}

var image = resource.Matching("image or family", sameImage)

// imageName is any of the provider's ways to name an image or a family.
type imageName struct {
	project, name string
	family, exact bool // a bare name is neither, since it may be both
}

func parseImage(text string) imageName {
	text = names.Relative(text)
	parsed := imageName{name: names.Short(text), family: strings.Contains("/"+text, "/family/")}
	parsed.exact = !parsed.family && strings.Contains(text, "global/images/")
	if first := names.Segment(text, 0); first == "projects" {
		parsed.project = names.Project(text)
	} else if first != text && first != "global" && first != "family" {
		parsed.project = first
	}
	return parsed
}

func sameImage(l *resource.Lookups, a, b string) bool {
	loose, exact := parseImage(a), parseImage(b)
	if loose.exact {
		loose, exact = exact, loose
	}
	switch {
	case a == "" || b == "" || loose.project != "" && exact.project != "" && !resource.SameProject(l, loose.project, exact.project):
		return false
	case loose.name == exact.name:
		return true
	default:
		return !loose.exact && exact.exact && exact.project != "" &&
			inFamily(l, "projects/"+exact.project+"/global/images/"+exact.name, loose.name)
	}
}

// inFamily asks Google, since an image's name need not contain its family's.
// Where the image has been deleted, it can still be vouched for by being the family's newest.
func inFamily(l *resource.Lookups, image, family string) bool {
	found, err := images.Find(l.Session, image)
	if found != nil || err != nil {
		l.Fail(err)
		return api.OrEmpty(found).Family == family
	}
	newest, err := images.Find(l.Session, names.First(image, 4)+"/family/"+family)
	if err == nil && api.OrEmpty(newest).Name != names.Short(image) {
		err = fmt.Errorf("the image %s no longer exists, so its family cannot be told", image)
	}
	l.Fail(err)
	return err == nil
}
