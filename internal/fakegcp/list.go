package fakegcp

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// page answers a list call. key names the array that holds the items.
func (c *Cloud) page(r call, list, key string) []byte {
	cacheKey := list + "?" + r.query.Encode()
	if cached, ok := c.pages[cacheKey]; ok {
		return cached
	}
	members := c.listed(list)
	asked, _ := strconv.Atoi(r.query.Get("maxResults") + r.query.Get("pageSize"))
	start, _ := strconv.Atoi(r.query.Get("pageToken"))
	start = min(max(start, 0), len(members))
	end := min(start+min(cmp.Or(max(asked, 0), 500), cmp.Or(c.PageSize, 500)), len(members))

	var entries []string
	if strings.HasPrefix(list, "compute/") {
		entries = append(entries, `"kind":"compute#list"`)
	}
	if strings.Contains(list, "/aggregated/") {
		entries = append(entries, c.byScope(members[start:end], key)...)
	} else if start < end {
		entries = append(entries, c.array(key, members[start:end]))
	}
	if end < len(members) {
		entries = append(entries, fmt.Sprintf(`"nextPageToken":"%d"`, end))
	}
	c.pages[cacheKey] = masked([]byte("{"+strings.Join(entries, ",")+"}"), r.query.Get("fields"))
	return c.pages[cacheKey]
}

func (c *Cloud) array(key string, paths []string) string {
	items := make([]string, len(paths))
	for i, stored := range paths {
		items[i] = string(c.world[stored])
	}
	return fmt.Sprintf("%q:[%s]", key, strings.Join(items, ","))
}

func (c *Cloud) byScope(paths []string, key string) []string {
	scopes := []string{`"zones/africa-south1-a":{"warning":{"code":"NO_RESULTS_ON_PAGE"}}`}
	for len(paths) > 0 {
		count := 1
		for count < len(paths) && path.Dir(paths[count]) == path.Dir(paths[0]) {
			count++
		}
		parts := strings.Split(paths[0], "/")
		if scope := strings.Join(parts[4:len(parts)-2], "/"); !slices.Contains(c.unreachable, scope) {
			scopes = append(scopes, fmt.Sprintf("%q:{%s}", scope, c.array(key, paths[:count])))
		}
		paths = paths[count:]
	}
	var unreachables []string
	for _, scope := range c.unreachable {
		scopes = append(scopes, fmt.Sprintf(`%q:{"warning":{"code":"UNREACHABLE"}}`, scope))
		unreachables = append(unreachables, strconv.Quote(scope))
	}
	entries := []string{`"items":{` + strings.Join(scopes, ",") + "}"}
	if unreachables != nil && key != "instanceTemplates" {
		entries = append(entries, `"unreachables":[`+strings.Join(unreachables, ",")+"]")
	}
	return entries
}

// listed returns the sorted paths that a list covers.
func (c *Cloud) listed(list string) []string {
	if c.members != nil {
		return c.members[list]
	}
	c.members, c.pages = map[string][]string{}, map[string][]byte{}
	for stored := range c.world {
		if strings.HasSuffix(stored, "getIamPolicy") {
			continue
		}
		c.members[path.Dir(stored)] = append(c.members[path.Dir(stored)], stored)
		if parts := strings.Split(stored, "/"); parts[0] == "compute" && len(parts) >= 7 {
			aggregated := strings.Join(parts[:4], "/") + "/aggregated/" + parts[len(parts)-2]
			c.members[aggregated] = append(c.members[aggregated], stored)
		}
	}
	for _, members := range c.members {
		slices.Sort(members)
	}
	return c.members[list]
}
