package fakegcp

import (
	"cmp"
	"net/http"
	"path"
	"strconv"
	"strings"
)

var accountService = service{`v1/projects/[^/]+/serviceAccounts(/[^/]+)?`, func(c *Cloud, r call) (object, *Error) {
	if path.Base(r.path) == "serviceAccounts" {
		if r.reads() {
			return c.page(r, r.path, "accounts"), nil
		}
		project := path.Base(path.Dir(r.path))
		email := r.body.text("accountId") + "@" + project + ".iam.gserviceaccount.com"
		return c.keep(r.path+"/"+email, r.body.part("serviceAccount").withText("name", strings.TrimPrefix(r.path, "v1/")+"/"+email).
			withText("projectId", project).withText("email", email).withText("uniqueId", c.newID())), nil
	}
	account, failure := c.stored(r.resource())
	switch {
	case failure != nil || r.reads():
		return account, failure
	case r.method == http.MethodDelete:
		c.drop(r.path)
		return object("{}"), nil
	case r.verb != "":
		return c.keep(r.resource(), account.with("disabled", strconv.FormatBool(r.verb == "disable"))), nil
	default:
		return c.keep(r.path, patched(account, r.body.part("serviceAccount"), r.body.text("updateMask"))), nil
	}
}}

var roleService = service{`v1/projects/[^/]+/roles(/[^/]+)?`, func(c *Cloud, r call) (object, *Error) {
	if path.Base(r.path) == "roles" {
		if r.reads() {
			return c.page(r, r.path, "roles"), nil
		}
		stored := r.path + "/" + r.body.text("roleId")
		return c.keep(stored, r.body.part("role").withText("name", strings.TrimPrefix(stored, "v1/"))), nil
	}
	role, failure := c.stored(r.resource())
	switch {
	case failure != nil || r.reads():
		return role, failure
	case r.method == http.MethodDelete:
		role = role.with("deleted", "true")
	case r.verb == "undelete":
		role = role.with("deleted", "")
	default:
		role = patched(role, r.body, cmp.Or(r.query.Get("updateMask"), "title,description,stage,includedPermissions"))
	}
	return c.keep(r.resource(), role), nil
}}

// permissionService is asked by gcloud before it changes a role.
var permissionService = service{`v1/permissions:queryTestablePermissions`, func(*Cloud, call) (object, *Error) { return object("{}"), nil }}
