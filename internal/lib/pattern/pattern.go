// Package pattern matches the patterns of the configuration, in which only * is special.
package pattern

import (
	"strings"

	"github.com/tidwall/match"
)

// Match reports whether pattern matches the whole of text.
func Match(pattern, text string) bool {
	if !strings.Contains(pattern, "*") { // a baseline has thousands of these
		return pattern == text
	}
	return match.Match(text, strings.ReplaceAll(strings.ReplaceAll(pattern, `\`, `\\`), "?", `\?`))
}
