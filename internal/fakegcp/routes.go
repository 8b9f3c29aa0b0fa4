package fakegcp

import (
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const maxRequestBody = 1 << 20

type call struct {
	method, path string
	query        url.Values
	body         gjson.Result
}

func newCall(r *http.Request) call {
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxRequestBody))
	return call{r.Method, strings.Trim(r.URL.Path, "/"), r.URL.Query(), gjson.ParseBytes(body)}
}

func (c *Cloud) answer(r call) ([]byte, *Error) {
	switch {
	case r.path == "v2/entries:list":
		return c.storedOrEmpty(r.path), nil
	case r.method != http.MethodGet && !strings.HasSuffix(r.path, ":getIamPolicy"):
		return nil, &Error{http.StatusMethodNotAllowed, "readOnly", "the fake cloud takes no writes"}
	case strings.HasPrefix(r.path, "compute/"):
		r.path = strings.Replace(r.path, "compute/beta/", "compute/v1/", 1)
		return c.compute(r)
	}
	version, rest, _ := strings.Cut(r.path, "/")
	if strings.HasPrefix(rest, version+"/") { // some of the provider's clients add the version to an endpoint that has it
		r.path = rest
	}
	r.path = c.canonical(r.path)
	switch parts := strings.Split(r.path, "/"); {
	case strings.HasSuffix(r.path, ":getIamPolicy"):
		return c.policy(r), nil
	case len(parts) == 3 && parts[1] == "projects":
		return projectAnswer(version, parts[2]), nil
	case strings.HasSuffix(r.path, "/violations"):
		return c.storedOrEmpty(r.path), nil
	case strings.HasSuffix(r.path, "/serviceAccounts"):
		return c.page(r, r.path, "accounts"), nil
	case strings.HasSuffix(r.path, "/workloads"), strings.HasSuffix(r.path, "/roles"):
		return c.page(r, r.path, path.Base(r.path)), nil
	default:
		return c.stored(r.path)
	}
}

func (c *Cloud) storedOrEmpty(path string) []byte {
	if answer, ok := c.world[path]; ok {
		return answer
	}
	return []byte("{}")
}

// canonical gives the one path under which an answer outside Compute is stored: v1, and the project's id.
func (c *Cloud) canonical(requested string) string {
	resource, verb, hasVerb := strings.Cut(requested, ":getIamPolicy")
	parts := strings.Split(resource, "/")
	parts[0] = "v1"
	if len(parts) > 2 && parts[1] == "projects" {
		if _, domain, isAccount := strings.Cut(parts[len(parts)-1], "@"); isAccount && parts[2] == "-" {
			parts[2], _, _ = strings.Cut(domain, ".")
		}
		parts[2] = c.projectID(parts[2])
	}
	if hasVerb {
		verb = ":getIamPolicy"
	}
	return strings.Join(parts, "/") + verb
}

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

func projectAnswer(version, id string) []byte {
	if version == "v1" {
		return fmt.Appendf(nil, `{"projectId":%q,"projectNumber":%q,"lifecycleState":"ACTIVE"}`, id, ProjectNumber(id))
	}
	return fmt.Appendf(nil, `{"projectId":%q,"name":"projects/%s","state":"ACTIVE"}`, id, ProjectNumber(id))
}

// policy hides conditions behind a mangled role unless version 3 is asked for, as Google does.
func (c *Cloud) policy(r call) []byte {
	stored, ok := c.world[r.path]
	if !ok {
		return []byte(`{"etag":"ACAB"}`)
	}
	asked := r.body.Get("options.requestedPolicyVersion").String() + r.query.Get("optionsRequestedPolicyVersion") + r.query.Get("options.requestedPolicyVersion")
	if strings.Contains(asked, "3") {
		return stored
	}
	var bindings []string
	for _, binding := range gjson.GetBytes(stored, "bindings").Array() {
		role := binding.Get("role").String()
		if condition := binding.Get("condition"); condition.Exists() {
			role += fmt.Sprintf("_withcond_%08x", crc32.ChecksumIEEE([]byte(condition.Raw)))
		}
		bindings = append(bindings, fmt.Sprintf(`{"role":%q,"members":%s}`, role, binding.Get("members").Raw))
	}
	return fmt.Appendf(nil, `{"version":1,"etag":"ACAB","bindings":[%s]}`, strings.Join(bindings, ","))
}

func (c *Cloud) compute(r call) ([]byte, *Error) {
	if answer, ok := c.world[r.path]; ok && len(c.unreachable) == 0 && !strings.HasSuffix(r.path, "/getIamPolicy") {
		return masked(answer, r.query.Get("fields")), nil
	}
	parts := strings.Split(r.path, "/")
	if len(parts) < 4 {
		return c.stored(r.path)
	}
	switch below := parts[4:]; {
	case len(below) >= 2 && slices.Contains(c.unreachable, below[0]+"/"+below[1]):
		return nil, &Error{http.StatusServiceUnavailable, "backendError", below[1] + " is unreachable"}
	case len(below) == 2 && below[0] == "aggregated":
		return c.page(r, r.path, below[1]), nil
	case len(below) == 2 && below[0] == "global", len(below) == 3 && below[0] != "global":
		return c.page(r, r.path, "items"), nil
	case strings.HasSuffix(r.path, "/getIamPolicy"):
		if _, failure := c.stored(path.Dir(r.path)); failure != nil {
			return nil, failure
		}
		return c.policy(r), nil
	default:
		if answer := builtIn(parts[3], below); answer != nil && c.world[r.path] == nil {
			return answer, nil
		}
		return c.stored(c.byID(r.path))
	}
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
