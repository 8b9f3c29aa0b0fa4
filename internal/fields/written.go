package fields

import (
	"slices"
	"strconv"

	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// asTyped converts what was written to the type of the live value, as Terraform does with "true" or 22.
// A value that cannot have that type is unknown.
func asTyped(written, live value.Value) value.Value {
	if !written.Known() || written.Kind() == value.KindNull || live.Kind() <= value.KindNull {
		return written
	}
	converted, text := value.Unknown, written.Text()
	switch kind := live.Kind(); {
	case kind == value.KindList && written.Kind() == kind:
		return written.Map(func(element value.Value) value.Value { return asTyped(element, value.String("")) })
	case kind == written.Kind():
		return written
	case written.Kind() >= value.KindList:
	case kind == value.KindString:
		converted = value.String(text)
	case kind == value.KindBool && (text == "true" || text == "false"):
		converted = value.Bool(text == "true")
	case kind == value.KindNumber:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			converted = value.Float(number)
		}
	}
	return converted.SensitiveIf(written.Sensitive())
}

// atLeast is the intent of a set of which only some elements are known to be asked for: what
// state has, and those too. Where state has them all, it is unknown.
func (w *walker) atLeast(rule *Rule, written, state value.Value) value.Value {
	known := slices.DeleteFunc(slices.Clone(written.Members()), func(m value.Member) bool { return m.Value.Kind() != value.KindString })
	if rule.Compare.subtract == nil || len(known) == 0 {
		return value.Unknown
	}
	lacking := rule.Compare.subtract(w.lookups, value.ListOf(known, func(m value.Member) value.Value { return m.Value }), state)
	if len(lacking) == 0 {
		return value.Unknown
	}
	return value.Strings(append(state.Texts(), lacking...)).SensitiveIf(written.Sensitive())
}
