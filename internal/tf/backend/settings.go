package backend

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// settings are a backend's arguments, already converted to the types of its schema.
// The members of a nested block or object have dotted names, such as "workspaces.name".
type settings struct {
	values map[string]cty.Value
	dir    string // where relative paths start
}

// text returns an argument, or else the first of the environment variables that is set.
func (s settings) text(name string, variables ...string) string {
	if v, ok := s.values[name]; ok && v.Type() == cty.String {
		return v.AsString()
	}
	for _, variable := range variables {
		if text := os.Getenv(variable); text != "" {
			return text
		}
	}
	return ""
}

func (s settings) textOr(name, fallback string) string { return cmp.Or(s.text(name), fallback) }

func (s settings) flag(name string, variables ...string) bool {
	if v, ok := s.values[name]; ok && v.Type() == cty.Bool {
		return v.True()
	}
	set, _ := strconv.ParseBool(s.text(name, variables...))
	return set
}

func (s settings) list(name string) []string {
	var texts []string
	if v, ok := s.values[name]; ok {
		for _, item := range v.AsValueSlice() {
			if !item.IsNull() {
				texts = append(texts, item.AsString())
			}
		}
	}
	return texts
}

func (s settings) mapping(name string) map[string]string {
	texts := map[string]string{}
	if v, ok := s.values[name]; ok {
		for key, item := range v.AsValueMap() {
			if !item.IsNull() {
				texts[key] = item.AsString()
			}
		}
	}
	return texts
}

// path resolves a path as Terraform would if it ran in the folder.
func (s settings) path(path string) string {
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, below)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if !filepath.IsLocal(path) {
		// Join would take ".." for the parent of a link, and not of the folder that it leads to.
		if dir, err := filepath.EvalSymlinks(s.dir); err == nil {
			return filepath.Join(dir, path)
		}
	}
	return filepath.Join(s.dir, path)
}

// missingError names an argument that a partial configuration still lacks.
type missingError string

func (e missingError) Error() string {
	return "it sets no " + string(e) + "; give it with --backend-config, or run `terraform init` in the folder"
}

func (s settings) require(names ...string) error {
	for _, name := range names {
		if s.text(name) == "" {
			return missingError(name)
		}
	}
	return nil
}
