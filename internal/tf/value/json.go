package value

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// MaxDepth is the deepest nesting that Parse accepts. Provider schemas stay under a dozen levels.
const MaxDepth = 64

// maxMembers bounds the values in one resource, each of which takes some hundred bytes however short its text.
const maxMembers = 1_000_000

// Parse reads JSON that a decoder has already validated. Empty text is Absent.
func Parse(validJSON string) (Value, error) {
	return Pick(validJSON, nil)
}

// Pick is Parse for an object of which only some attributes are needed.
func Pick(validJSON string, names []string) (Value, error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.only, p.tooDeep, p.members = names, false, 0
	v := p.parse(gjson.Parse(validJSON), 0)
	if p.tooDeep {
		return Absent, fmt.Errorf("values are nested more than %d levels deep", MaxDepth)
	}
	if p.members > maxMembers {
		p.open = nil
		return Absent, errors.New("it holds more than the limit of 1,000,000 values")
	}
	return v, nil
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

type parser struct {
	open    []Member // members of the containers being read, so that each is allocated once
	only    []string // the top-level attributes to keep, or nil for all
	tooDeep bool
	members int
}

func (p *parser) parse(r gjson.Result, depth int) Value {
	switch r.Type {
	case gjson.String:
		return String(r.Str)
	case gjson.Number:
		return Value{kind: KindNumber, text: r.Raw}
	case gjson.True, gjson.False:
		return Bool(r.Bool())
	case gjson.JSON:
		return p.container(r, depth)
	default:
		if r.Raw == "" {
			return Absent
		}
		return Null
	}
}

func (p *parser) container(r gjson.Result, depth int) Value {
	if depth == MaxDepth {
		p.tooDeep = true
		return Absent
	}
	v := Value{kind: KindList}
	if r.IsObject() {
		v.kind = KindObject
	}
	start := len(p.open)
	r.ForEach(func(key, item gjson.Result) bool {
		if depth == 0 && p.only != nil && !slices.Contains(p.only, key.Str) {
			return true
		}
		member := Member{key.Str, p.parse(item, depth+1)}
		p.open = append(p.open, member)
		p.members++
		return !p.tooDeep && p.members <= maxMembers
	})
	v.members = slices.Clone(p.open[start:])
	clear(p.open[start:])
	p.open = p.open[:start]
	return v
}

// JSON writes v. It returns nil unless v is wholly known, and does not hide sensitive values.
func (v Value) JSON() []byte {
	if !v.WhollyKnown() {
		return nil
	}
	return v.appendJSON(nil)
}

func (v Value) appendJSON(out []byte) []byte {
	switch v.kind {
	case KindBool, KindNumber:
		return append(out, v.text...)
	case KindString:
		return appendQuoted(out, v.text)
	case KindList:
		return append(v.appendMembers(append(out, '[')), ']')
	case KindObject:
		return append(v.appendMembers(append(out, '{')), '}')
	default:
		return append(out, "null"...)
	}
}

func (v Value) appendMembers(out []byte) []byte {
	for i, m := range v.members {
		if i > 0 {
			out = append(out, ',')
		}
		if v.kind == KindObject {
			out = append(appendQuoted(out, m.Key), ':')
		}
		out = m.Value.appendJSON(out)
	}
	return out
}

func appendQuoted(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // its only error is bad UTF-8, which it has replaced
	return out
}

// WithUnknown applies a plan's after_unknown: a tree of the same shape that is true at each unknown value.
func (v Value) WithUnknown(mask Value) Value {
	return v.masked(mask, func(was Value) Value { return Unknown.SensitiveIf(was.sensitive) })
}

// WithSensitive applies a tree of the same shape that is true at each sensitive value.
func (v Value) WithSensitive(mask Value) Value {
	return v.masked(mask, func(was Value) Value { return was.SensitiveIf(true) })
}

// WithSensitivePath marks the value at a path, or the nearest one above it that exists.
// It changes v's members in place, so it is only for a value fresh from Parse.
func (v Value) WithSensitivePath(path []string) Value {
	if len(path) == 0 || v.kind < KindList {
		return v.SensitiveIf(true)
	}
	i := slices.IndexFunc(v.members, func(m Member) bool { return m.Key == path[0] })
	if v.kind == KindList {
		var err error
		if i, err = strconv.Atoi(path[0]); err != nil { // a set's elements have no index
			return v.SensitiveIf(true)
		}
	}
	if i < 0 || i >= len(v.members) {
		return v
	}
	v.members[i].Value = v.members[i].Value.WithSensitivePath(path[1:])
	return v
}

func (v Value) masked(mask Value, mark func(Value) Value) Value {
	if mask.True() {
		return mark(v)
	}
	if len(mask.members) == 0 || mask.kind != v.kind {
		return v
	}
	v.members = slices.Clone(v.members)
	position := make(map[string]int, len(v.members))
	for i, m := range v.members {
		position[m.Key] = i
	}
	for i, m := range mask.members {
		found := i < len(v.members)
		if v.kind == KindObject {
			i, found = position[m.Key]
		}
		if found {
			v.members[i].Value = v.members[i].Value.masked(m.Value, mark)
		} else if m.Value.True() {
			v.members = append(v.members, Member{m.Key, mark(Absent)})
		}
	}
	return v
}
