package fakegcp

import (
	"encoding/hex"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

var computeService = service{`compute/v1/projects/.+`, (*Cloud).compute}

// computePath is compute/v1/projects/PROJECT/SCOPE/KIND/NAME/VERB, as far as it goes.
type computePath struct{ project, scope, kind, name, verb string }

func parseComputePath(text string) computePath {
	parts := slices.Concat(strings.Split(text, "/")[3:], make([]string, 6))
	if parts[1] == "zones" || parts[1] == "regions" {
		return computePath{parts[0], parts[1] + "/" + parts[2], parts[3], parts[4], parts[5]}
	}
	return computePath{parts[0], parts[1], parts[2], parts[3], parts[4]}
}

// stored is the path of the resource, without the verb.
func (p computePath) stored() string {
	return path.Join("compute/v1/projects", p.project, p.scope, p.kind, p.name)
}

// link completes a name or a partial path. collection is where a bare name lives, such as global/networks.
func (p computePath) link(reference, collection string) string {
	if _, rest, full := strings.Cut(reference, "projects/"); full {
		return computeLink + rest
	}
	if !strings.Contains(reference, "/") {
		reference = collection + "/" + reference
	}
	return computeLink + p.project + "/" + reference
}

func storedAt(link string) string {
	return "compute/v1/projects/" + strings.TrimPrefix(link, computeLink)
}

func (c *Cloud) compute(r call) (object, *Error) {
	p := parseComputePath(r.path)
	switch {
	case slices.Contains(c.unreachable, p.scope):
		return nil, &Error{http.StatusServiceUnavailable, "backendError", path.Base(p.scope) + " is unreachable"}
	case p.kind == "operations":
		target, _ := hex.DecodeString(strings.TrimPrefix(p.name, "operation-"))
		return c.operation(parseComputePath("compute/v1/projects/" + string(target))), nil
	case strings.HasSuffix(p.verb, "IamPolicy"):
		if _, failure := c.stored(p.stored()); failure != nil {
			return nil, failure
		}
		return c.policy(p.stored()+"/getIamPolicy", r), nil
	case !r.reads():
		return c.writeCompute(p, r)
	case c.world[r.path] != nil:
		return masked(c.world[r.path], r.query.Get("fields")), nil
	case p.scope == "aggregated":
		return c.page(r, r.path, p.kind), nil
	case p.kind != "" && p.name == "":
		return c.page(r, r.path, "items"), nil
	}
	if answer := builtIn(p.project, strings.Split(r.path, "/")[4:]); answer != nil {
		return answer, nil
	}
	return c.stored(c.byID(r.path))
}

// byID resolves a path that ends in a numeric id, which is how the provider reads a template.
func (c *Cloud) byID(requested string) string {
	if _, err := strconv.ParseUint(path.Base(requested), 10, 64); err == nil {
		for _, stored := range c.listed(path.Dir(requested)) {
			if gjson.GetBytes(c.world[stored], "id").String() == path.Base(requested) {
				return stored
			}
		}
	}
	return requested
}

// operation is over at once. Its name holds its target, so nothing is kept of it.
func (c *Cloud) operation(p computePath) object {
	scope, target := computeLink+p.project+"/"+p.scope, strings.TrimPrefix(p.stored(), "compute/v1/projects/")
	name := "operation-" + hex.EncodeToString([]byte(target))
	operation := object(`{"kind":"compute#operation","operationType":"update","status":"DONE","progress":100}`).
		withText("name", name).withText("selfLink", scope+"/operations/"+name).withText("targetLink", computeLink+target).
		withText("targetId", c.storedOrEmpty(p.stored()).over(`{"id":"0"}`).text("id"))
	if level, _, located := strings.Cut(p.scope, "s/"); located {
		return operation.withText(level, scope)
	}
	return operation
}
