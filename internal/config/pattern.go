package config

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Patterns is a list of patterns for stack names, in which only * is special.
type Patterns []string

// Match reports whether any pattern matches the whole name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		return match.Match(name, strings.ReplaceAll(strings.ReplaceAll(pattern, `\`, `\\`), "?", `\?`))
	})
}
