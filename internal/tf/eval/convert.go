package eval

import (
	"math/big"

	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf/eval/funcs"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// fromCty makes whatever has a mark sensitive.
func fromCty(v cty.Value) value.Value {
	plain, marks := v.Unmark()
	return fromUnmarked(plain).SensitiveIf(len(marks) > 0)
}

func fromUnmarked(v cty.Value) value.Value {
	switch kind := v.Type(); {
	case !v.IsKnown():
		return value.Unknown
	case v.IsNull():
		return value.Null
	case kind == cty.String:
		return value.String(v.AsString())
	case kind == cty.Bool:
		return value.Bool(v.True())
	case kind == cty.Number:
		return fromNumber(v.AsBigFloat())
	case kind.IsObjectType() || kind.IsMapType():
		members := make([]value.Member, 0, v.LengthInt())
		for key, member := range v.Elements() {
			members = append(members, value.Member{Key: key.AsString(), Value: fromCty(member)})
		}
		return value.Object(members...)
	default:
		return value.ListOf(v.AsValueSlice(), fromCty)
	}
}

// fromNumber rounds as the provider will, whose numbers have 64 bits.
func fromNumber(number *big.Float) value.Value {
	if whole, accuracy := number.Int64(); accuracy == big.Exact {
		return value.Int(whole)
	}
	if near, _ := number.Float64(); near > -1e18 && near < 1e18 {
		return value.Float(near)
	}
	return value.Unknown
}

// toCty has no schema to go by, so every list is a tuple and every map an object.
func toCty(v value.Value) cty.Value {
	converted := cty.DynamicVal
	switch v.Kind() {
	case value.KindNull:
		converted = cty.NullVal(cty.DynamicPseudoType)
	case value.KindBool:
		converted = cty.BoolVal(v.True())
	case value.KindString:
		converted = cty.StringVal(v.Text())
	case value.KindNumber:
		if number, err := cty.ParseNumberVal(v.Text()); err == nil && funcs.Size(number) <= funcs.MaxSize {
			converted = number
		}
	case value.KindList:
		items := make([]cty.Value, v.Len())
		for i, member := range v.Members() {
			items[i] = toCty(member.Value)
		}
		converted = cty.TupleVal(items)
	case value.KindObject:
		attributes := make(map[string]cty.Value, v.Len())
		for _, member := range v.Members() {
			attributes[member.Key] = toCty(member.Value)
		}
		converted = cty.ObjectVal(attributes)
	}
	if v.SensitiveItself() {
		return converted.Mark(funcs.Sensitive)
	}
	return converted
}
