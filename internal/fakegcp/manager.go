package fakegcp

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"strconv"
	"strings"
)

var managerService = service{`v1/projects/[^/:]+|v1/folders(/[^/]+)?`, func(c *Cloud, r call) (object, *Error) {
	if id, isProject := strings.CutPrefix(r.path, "v1/projects/"); isProject {
		return projectAnswer(r.version, id), nil
	}
	return c.folder(r)
}}

// ProjectNumber is the number of a project in the fake cloud. acme-prod has the one in the recorded cases.
func ProjectNumber(id string) string {
	if id == "acme-prod" {
		return "415104041262"
	}
	return strconv.FormatUint(1e11+uint64(crc32.ChecksumIEEE([]byte(id))), 10)
}

func (c *Cloud) projectID(idOrNumber string) string {
	if _, err := strconv.ParseUint(idOrNumber, 10, 64); err != nil {
		return idOrNumber
	}
	for stored := range c.world {
		_, rest, _ := strings.Cut(stored, "projects/")
		if id := rest[:strings.IndexAny(rest+"/", "/:")]; ProjectNumber(id) == idOrNumber {
			return id
		}
	}
	return idOrNumber
}

func projectAnswer(version, id string) object {
	if version == "v1" {
		return fmt.Appendf(nil, `{"projectId":%q,"projectNumber":%q,"lifecycleState":"ACTIVE"}`, id, ProjectNumber(id))
	}
	return fmt.Appendf(nil, `{"projectId":%q,"name":"projects/%s","state":"ACTIVE"}`, id, ProjectNumber(id))
}

func (c *Cloud) folder(r call) (object, *Error) {
	if r.path == "v1/folders" {
		name := "folders/" + c.newID()[7:]
		return finished(c.keep("v1/"+name, r.body.withText("name", name).over(`{"state":"ACTIVE"}`))), nil
	}
	folder, failure := c.stored(r.resource())
	switch {
	case failure != nil:
		return nil, failure
	case r.reads() && r.version != "v3":
		return folder.withText("lifecycleState", folder.text("state")), nil
	case r.reads():
		return folder, nil
	case r.method == http.MethodDelete:
		folder = folder.withText("state", "DELETE_REQUESTED")
	case r.verb == "undelete":
		folder = folder.withText("state", "ACTIVE")
	case r.verb == "move":
		folder = folder.withText("parent", r.body.text("destinationParent"))
	default:
		folder = folder.taking(r.body, "displayName")
	}
	return finished(c.keep(r.resource(), folder)), nil
}
