package value

import (
	"math/big"

	"github.com/zclconf/go-cty/cty"
)

// FromCty makes whatever has a mark sensitive. inexact converts a number that is not a whole one of 64 bits.
func FromCty(v cty.Value, inexact func(nearest float64) Value) Value {
	plain, marks := v.Unmark()
	return fromUnmarked(plain, inexact).SensitiveIf(len(marks) > 0)
}

func fromUnmarked(v cty.Value, inexact func(float64) Value) Value {
	switch kind := v.Type(); {
	case !v.IsKnown():
		return Unknown
	case v.IsNull():
		return Null
	case kind == cty.String:
		return String(v.AsString())
	case kind == cty.Bool:
		return Bool(v.True())
	case kind == cty.Number:
		number := v.AsBigFloat()
		if whole, accuracy := number.Int64(); accuracy == big.Exact {
			return Int(whole)
		}
		nearest, _ := number.Float64()
		return inexact(nearest)
	case kind.IsObjectType() || kind.IsMapType():
		members := make([]Member, 0, v.LengthInt())
		for key, member := range v.Elements() {
			members = append(members, Member{Key: key.AsString(), Value: FromCty(member, inexact)})
		}
		return Object(members...)
	default:
		return ListOf(v.AsValueSlice(), func(item cty.Value) Value { return FromCty(item, inexact) })
	}
}
