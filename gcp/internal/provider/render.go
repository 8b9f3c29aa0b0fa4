package provider

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/plugin"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// flat is a field's value as reports show and compare it: a scalar, or a list with one text for each element.
func flat(shape *plugin.Shape, v value.Value) value.Value {
	switch {
	case v.Kind() == value.KindAbsent:
		return value.Null
	case !v.Known() || shape.Kind == plugin.Scalar:
		return v
	case shape.Kind == plugin.Record && v.Kind() == value.KindNull:
		return value.List()
	case shape.Kind == plugin.Record:
		return value.Strings([]string{render(shape, v)})
	default:
		return value.Strings(renderElements(shape, v))
	}
}

func renderElements(shape *plugin.Shape, v value.Value) []string {
	texts := make([]string, v.Len())
	for i, member := range v.Members() {
		if texts[i] = render(shape.Element, member.Value); shape.Kind == plugin.Map {
			texts[i] = member.Key + " = " + texts[i]
		}
	}
	if shape.Kind != plugin.List {
		slices.Sort(texts)
	}
	return texts
}

// render writes what can be configured of a value. It leaves out empty attributes, but an empty block is a block.
func render(shape *plugin.Shape, v value.Value) string {
	switch shape.Kind {
	case plugin.Scalar:
		return v.Text()
	case plugin.Record:
		var parts []string
		for _, f := range shape.Fields {
			if own := v.Get(f.Name); compared(f) && own.Set() {
				parts = append(parts, f.Name+" = "+render(f.Shape, own))
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return "[" + strings.Join(renderElements(shape, v), ", ") + "]"
	}
}

func same(shape *plugin.Shape, a, b value.Value) bool { return render(shape, a) == render(shape, b) }

// terraformsOwn are the arguments that the cloud never hears of.
var terraformsOwn = []string{"timeouts", "deletion_policy", "force_destroy", "disable_on_destroy", "disable_dependent_services", "skip_delete"}

func compared(f plugin.Field) bool {
	return f.Configurable && (f.Name != "id" || !f.Computed) && !slices.Contains(terraformsOwn, f.Name)
}

// alike reports two spellings that are probably one value. It serves where the provider was not asked about the pair.
func alike(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	first, firstErr := time.ParseDuration(a)
	second, secondErr := time.ParseDuration(b)
	return strings.EqualFold(a, b) || a != "" && strings.Contains(b, "projects/") && strings.HasSuffix("/"+names.Relative(b), "/"+names.Relative(a)) ||
		firstErr == nil && secondErr == nil && first == second || sameJSON(a, b)
}

func sameJSON(a, b string) bool {
	first, second := jsontext.Value(a), jsontext.Value(b)
	return first.Kind() >= '[' && first.Canonicalize() == nil && second.Canonicalize() == nil && string(first) == string(second)
}

// comparison knows that the provider has told each of the views from the cloud, wherever their texts differ.
func comparison(shape *plugin.Shape, live value.Value, views ...value.Value) fields.Comparison {
	texts := func(v value.Value) []string { return append(v.Texts(), v.Text()) }
	held, told := setOf(texts(live)), map[string]bool{}
	for _, view := range views {
		maps.Copy(told, setOf(texts(view)))
	}
	equal := func(a, b string) bool {
		toldApart := held[a] && told[b] || held[b] && told[a]
		return a == b || !toldApart && alike(a, b)
	}
	if shape.Kind == plugin.Scalar {
		return fields.Matching("as the provider does", func(_ fields.Lookups, a, b string) bool { return equal(a, b) })
	}
	set := fields.SetBy("as the provider does", func(_ fields.Lookups, a, b value.Value) []string {
		others := b.Texts()
		exact := setOf(others)
		return slices.DeleteFunc(a.Texts(), func(text string) bool {
			return exact[text] || len(others) <= maxLooselyCompared && slices.ContainsFunc(others, func(other string) bool { return equal(text, other) })
		})
	})
	if shape.Kind == plugin.List {
		return set.InOrder(equal)
	}
	return set
}

// maxLooselyCompared keeps a long list from being compared pair by pair.
const maxLooselyCompared = 100

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}
