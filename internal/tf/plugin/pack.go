package plugin

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// Pack encodes a value, converting its scalars as Terraform does. What is absent or unknown becomes null.
func (s *Shape) Pack(v value.Value) (Packed, error) {
	native, err := s.toNative(v)
	if err != nil {
		return nil, err
	}
	return msgpack.Marshal(native, s.native)
}

func (s *Shape) toNative(v value.Value) (cty.Value, error) {
	switch container := s.Kind != Scalar; {
	case v.Kind() <= value.KindNull && (!s.Block || s.Kind == Record), s.native == cty.DynamicPseudoType:
		return cty.NullVal(s.native), nil
	case v.Kind() > value.KindNull && container != (v.Kind() >= value.KindList):
		return cty.NilVal, errWrongType
	case !container:
		native, err := convert.Convert(cty.StringVal(v.Text()), s.native)
		if err != nil {
			return cty.NilVal, errWrongType
		}
		return native, nil
	case s.Kind == Record:
		return s.recordToNative(v)
	default:
		return s.collectionToNative(v)
	}
}

var errWrongType = errors.New("a value has the wrong type")

func (s *Shape) recordToNative(v value.Value) (_ cty.Value, err error) {
	if v.Kind() == value.KindList { // one block
		v = v.Index(0)
	}
	members := make(map[string]cty.Value, len(s.Fields))
	for _, field := range s.Fields {
		if members[field.Name], err = field.toNative(v.Get(field.Name)); err != nil {
			return cty.NilVal, fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return cty.ObjectVal(members), nil
}

func (s *Shape) collectionToNative(v value.Value) (_ cty.Value, err error) {
	elements, entries := make([]cty.Value, v.Len()), map[string]cty.Value{}
	for i, member := range v.Members() {
		if elements[i], err = s.Element.toNative(member.Value); err != nil {
			return cty.NilVal, err
		}
		entries[member.Key] = elements[i]
	}
	switch empty := len(elements) == 0; {
	case s.Kind == Map && empty:
		return cty.MapValEmpty(s.Element.native), nil
	case s.Kind == Map:
		return cty.MapVal(entries), nil
	case s.Kind == Set && empty:
		return cty.SetValEmpty(s.Element.native), nil
	case s.Kind == Set:
		return cty.SetVal(elements), nil
	case empty:
		return cty.ListValEmpty(s.Element.native), nil
	default:
		return cty.ListVal(elements), nil
	}
}

// Unpack decodes what the provider has encoded.
func (s *Shape) Unpack(packed Packed) (value.Value, error) {
	native, err := msgpack.Unmarshal(packed, s.native)
	if err != nil {
		return value.Absent, errors.New("the provider's answer does not fit its own schema")
	}
	return value.FromCty(native, value.Float), nil
}
