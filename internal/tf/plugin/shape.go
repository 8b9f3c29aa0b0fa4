package plugin

import (
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Kind is what a Shape holds.
type Kind int

// The kinds.
const (
	Scalar Kind = iota
	List
	Set
	Map
	Record
)

// Shape is a type in a provider's schema. A block is a list or a set of records, or one record.
type Shape struct {
	Kind    Kind
	Element *Shape  // of a list, set or map
	Fields  []Field // of a record, by name
	// Block marks what is written as blocks, of which none is an empty list and not null.
	Block   bool
	Version int64 // of a resource's schema

	native cty.Type
}

// Field is an attribute, or the blocks of one type.
type Field struct {
	Name string
	*Shape
	Configurable, Computed, Sensitive bool
}

// schemas decodes each type on first use, since a run needs few of the thousand.
type schemas struct {
	answer message
	shapes sync.Map
}

// Types lists the provider's resource types.
func (s *schemas) Types() (all []string) {
	s.answer.get("resource_schemas").Map().Range(func(name protoreflect.MapKey, _ protoreflect.Value) bool {
		all = append(all, name.String())
		return true
	})
	return all
}

// Shape returns nil for a type that the provider does not have.
func (s *schemas) Shape(resourceType string) *Shape {
	known, ok := s.shapes.Load(resourceType)
	if !ok {
		schema := s.answer.get("resource_schemas").Map().Get(protoreflect.ValueOfString(resourceType).MapKey())
		if !schema.IsValid() {
			return nil
		}
		known, _ = s.shapes.LoadOrStore(resourceType, shapeOf(message{schema.Message()}))
	}
	return known.(*Shape)
}

func shapeOf(schema message) *Shape {
	shape := blockShape(schema.part("block"))
	shape.Version = schema.get("version").Int()
	return shape
}

func blockShape(block message) *Shape {
	var all []Field
	for _, attribute := range block.parts("attributes") {
		native, err := ctyjson.UnmarshalType(attribute.get("type").Bytes())
		if err != nil {
			native = cty.DynamicPseudoType
		}
		own := Field{Name: attribute.get("name").String(), Computed: attribute.get("computed").Bool(), Sensitive: attribute.get("sensitive").Bool()}
		own.Configurable = (attribute.get("optional").Bool() || attribute.get("required").Bool()) && !attribute.get("write_only").Bool() && !native.HasDynamicTypes()
		own.Shape = typeShape(native)
		all = append(all, own)
	}
	for _, nested := range block.parts("block_types") {
		shape := blockShape(nested.part("block"))
		const list, set, mapped = 2, 3, 4
		switch nested.get("nesting").Enum() {
		case list:
			shape = &Shape{Kind: List, Element: shape, native: cty.List(shape.native)}
		case set:
			shape = &Shape{Kind: Set, Element: shape, native: cty.Set(shape.native)}
		case mapped:
			shape = &Shape{Kind: Map, Element: shape, native: cty.Map(shape.native)}
		}
		shape.Block = true
		all = append(all, Field{Name: nested.get("type_name").String(), Shape: shape, Configurable: true})
	}
	return recordOf(all)
}

func recordOf(all []Field) *Shape {
	slices.SortFunc(all, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	types := make(map[string]cty.Type, len(all))
	for _, field := range all {
		types[field.Name] = field.native
	}
	return &Shape{Kind: Record, Fields: all, native: cty.Object(types)}
}

func typeShape(native cty.Type) *Shape {
	switch {
	case native.IsListType():
		return &Shape{Kind: List, Element: typeShape(native.ElementType()), native: native}
	case native.IsSetType():
		return &Shape{Kind: Set, Element: typeShape(native.ElementType()), native: native}
	case native.IsMapType():
		return &Shape{Kind: Map, Element: typeShape(native.ElementType()), native: native}
	case native.IsObjectType():
		var all []Field
		for name, member := range native.AttributeTypes() { // the schema says nothing of these, so any may be computed
			all = append(all, Field{Name: name, Shape: typeShape(member), Configurable: true, Computed: true})
		}
		return recordOf(all)
	default:
		return &Shape{native: native}
	}
}
