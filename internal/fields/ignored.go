package fields

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// ignoredBelow lists the parts of a field, which is compared whole, that ignore_changes names. Their paths start at its parent.
func (f *Field[L]) ignoredBelow(w *walker) (parts [][]string) {
	if f.parts == nil || w.subject.Code == nil {
		return nil
	}
	for _, ignored := range w.subject.Code.IgnoreChanges {
		if len(ignored) > len(w.path) && slices.Equal(ignored[:len(w.path)], w.path) {
			parts = append(parts, ignored[len(w.path)-len(f.steps):])
		}
	}
	return parts
}

// keepingIgnored gives the code state's value for each ignored part, as a plan does.
func (v views) keepingIgnored(parts [][]string) views {
	for _, part := range parts {
		if kept := v.state.At(part...); kept.Set() && v.code.At(part[:len(part)-1]...).Set() {
			v.code = v.code.WithAt(part, kept)
		}
	}
	return v
}

// differsOnlyIn reports whether the cloud is as state has it, but for the ignored parts. An entry
// spells out one block, so the cloud's entry for a block is one that agrees on both sides of the part.
func (f *Field[L]) differsOnlyIn(parts [][]string, parent, live value.Value) bool {
	entries := func(v value.Value) []string {
		if v.Kind() == value.KindList {
			return v.Texts()
		}
		return slices.DeleteFunc([]string{v.Text()}, func(text string) bool { return text == "" })
	}
	stated, actual := entries(f.read(parent)), entries(live)
	lacking := slices.DeleteFunc(slices.Clone(stated), func(entry string) bool { return slices.Contains(actual, entry) })
	extra := slices.DeleteFunc(actual, func(entry string) bool { return slices.Contains(stated, entry) })
	if len(lacking) == 0 || len(lacking) != len(extra) {
		return false
	}
	for _, part := range parts {
		block := parent.At(part[:len(f.steps)+1]...)
		entry := strings.Join(entries(f.read(parent.WithAt(f.steps, value.List(block)))), "")
		before, after, found := strings.Cut(entry, cmp.Or(parent.At(part...).Text(), entry))
		match := slices.IndexFunc(extra, func(other string) bool { return strings.HasPrefix(other, before) && strings.HasSuffix(other, after) })
		if found && match >= 0 && slices.Contains(lacking, entry) {
			extra, lacking = slices.Delete(extra, match, match+1), slices.DeleteFunc(lacking, func(other string) bool { return other == entry })
		}
	}
	return len(extra) == 0
}
