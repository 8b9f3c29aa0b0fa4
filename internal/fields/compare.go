package fields

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// Lookups answers what a comparison cannot tell from two spellings alone. A lookup that
// has no answer returns the zero value and fails the reading, whose verdict is then void.
type Lookups interface {
	// TakeFailure returns the first lookup that failed since it was last called.
	TakeFailure() error
}

// Comparison decides whether two values mean the same.
type Comparison struct {
	Name     string // for the coverage page
	equal    func(l Lookups, a, b value.Value) bool
	subtract func(l Lookups, a, b value.Value) []string // set only for sets
}

// Same compares two values. Null and the empty values are one, and Something is any value that is not empty.
func (c Comparison) Same(l Lookups, a, b value.Value) bool {
	switch {
	case a.Kind() == value.KindSomething || b.Kind() == value.KindSomething:
		return !a.Empty() && !b.Empty()
	case a.Empty() && b.Empty(), value.Identical(a, b):
		return true
	default:
		return c.equal(l, a, b)
	}
}

// Matching compares texts with a function.
func Matching(name string, same func(l Lookups, a, b string) bool) Comparison {
	return Comparison{Name: name, equal: func(l Lookups, a, b value.Value) bool { return same(l, a.Text(), b.Text()) }}
}

// Spelled compares texts by their canonical spelling.
func Spelled(name string, canonical func(string) string) Comparison {
	return Matching(name, func(_ Lookups, a, b string) bool { return canonical(a) == canonical(b) })
}

// SetSpelled compares lists as sets of canonical spellings.
func SetSpelled(name string, canonical func(string) string) Comparison {
	return SetBy(name, func(_ Lookups, a, b value.Value) []string {
		held := make(map[string]bool, b.Len())
		for _, text := range b.Texts() {
			held[canonical(text)] = true
		}
		return slices.DeleteFunc(a.Texts(), func(text string) bool { return held[canonical(text)] })
	})
}

// SetOf compares short lists as sets of elements that have no canonical spelling.
func SetOf(element Comparison) Comparison {
	return SetBy("set of "+element.Name+"s", func(l Lookups, a, b value.Value) []string {
		return slices.DeleteFunc(a.Texts(), func(text string) bool {
			return slices.ContainsFunc(b.Members(), func(m value.Member) bool { return element.Same(l, value.String(text), m.Value) })
		})
	})
}

// SetBy compares lists as sets, given what a holds and b does not.
func SetBy(name string, subtract func(l Lookups, a, b value.Value) []string) Comparison {
	return Comparison{Name: name, subtract: subtract, equal: func(l Lookups, a, b value.Value) bool {
		return len(subtract(l, a, b)) == 0 && len(subtract(l, b, a)) == 0
	}}
}

// InOrder makes a comparison of sets one of lists. It still says which elements are extra or lacking.
func (c Comparison) InOrder(same func(a, b string) bool) Comparison {
	c.equal = func(_ Lookups, a, b value.Value) bool { return slices.EqualFunc(a.Texts(), b.Texts(), same) }
	return c
}

func verbatim(text string) string { return text }

// The comparisons that need no knowledge of a cloud.
var (
	Exact    = Spelled("exact", verbatim)
	Set      = SetSpelled("set", verbatim)
	AnyCase  = Spelled("any case", strings.ToLower)
	sameSize = Comparison{Name: "count", equal: func(_ Lookups, a, b value.Value) bool { return a.Len() == b.Len() }}

	// Enum ignores case, and takes *_UNSPECIFIED as not set.
	Enum = Spelled("enum", func(text string) string {
		if text = strings.ToUpper(text); strings.Contains(text, "UNSPECIFIED") {
			return ""
		}
		return text
	})
)
