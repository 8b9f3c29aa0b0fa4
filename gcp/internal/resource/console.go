package resource

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/driftaudit/driftaudit/gcp/internal/names"
)

// Console returns the link to a page of the Cloud Console for a resource's name. The page may hold {location} and {name}.
func Console(page string) func(name string) string {
	return func(name string) string {
		parameter := map[string]string{"folders": "folder", "organizations": "organizationId"}[names.Segment(name, 0)]
		filled := strings.NewReplacer("{location}", url.PathEscape(names.Segment(name, 3)), "{name}", url.PathEscape(names.Short(name))).Replace(page)
		return "https://console.cloud.google.com/" + filled + "?" + cmp.Or(parameter, "project") + "=" + url.QueryEscape(names.Segment(name, 1))
	}
}
