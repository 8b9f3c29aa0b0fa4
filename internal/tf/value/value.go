// Package value holds attribute values in one shape, whether they come from
// state, a plan, code or the cloud. Null, unknown and sensitive are explicit.
package value

import (
	"slices"
	"strconv"
)

// Kind says what a Value holds.
type Kind uint8

// The kinds. Those from KindNull on are known, and those from KindList on have members.
const (
	// KindAbsent is the zero Value: the source does not have the attribute at all.
	KindAbsent Kind = iota
	// KindUnknown may turn out to be anything, null included.
	KindUnknown
	// KindSomething is unknown too, but certainly not empty.
	KindSomething
	KindNull
	KindBool
	KindNumber
	KindString
	KindList
	KindObject
)

// Value is an immutable JSON-like value. Numbers keep their text, since
// Google's 19-digit ids do not survive float64.
type Value struct {
	kind      Kind
	sensitive bool
	blank     bool
	closed    bool
	text      string
	members   []Member
}

// Member is an element of a list, where Key is empty, or of an object.
type Member struct {
	Key   string
	Value Value
}

// The values that have no content.
var (
	Absent    = Value{}
	Unknown   = Value{kind: KindUnknown}
	Something = Value{kind: KindSomething}
	Null      = Value{kind: KindNull}
	// Blank is a "" that was set on purpose, such as a label's value. It is not Empty.
	Blank = Value{kind: KindString, blank: true}
)

// String makes a string value.
func String(s string) Value { return Value{kind: KindString, text: s} }

// Bool makes a boolean value.
func Bool(b bool) Value { return Value{kind: KindBool, text: strconv.FormatBool(b)} }

// Int makes a number.
func Int(n int64) Value { return Value{kind: KindNumber, text: strconv.FormatInt(n, 10)} }

// Float makes a number.
func Float(f float64) Value {
	return Value{kind: KindNumber, text: strconv.FormatFloat(f, 'f', -1, 64)}
}

// List makes a list.
func List(items ...Value) Value {
	return ListOf(items, func(item Value) Value { return item })
}

// ListOf makes a list with one element for each item.
func ListOf[T any](items []T, convert func(T) Value) Value {
	members := make([]Member, len(items))
	for i, item := range items {
		members[i].Value = convert(item)
	}
	return Value{kind: KindList, members: members}
}

// Strings makes a list of strings.
func Strings(items []string) Value { return ListOf(items, String) }

// Object makes an object.
func Object(members ...Member) Value { return Value{kind: KindObject, members: members} }

// Kind says what v holds.
func (v Value) Kind() Kind { return v.kind }

// Known reports whether v is a definite value, which null is. Members may still be unknown.
func (v Value) Known() bool { return v.kind >= KindNull }

// WhollyKnown reports whether v and everything in it is known.
func (v Value) WhollyKnown() bool {
	return v.Known() && !slices.ContainsFunc(v.members, func(m Member) bool {
		return m.Value.kind != KindAbsent && !m.Value.WhollyKnown()
	})
}

// Empty reports whether v is null or its type's zero value, which providers use alike for "not set".
func (v Value) Empty() bool {
	switch v.kind {
	case KindNull:
		return true
	case KindBool:
		return v.text == "false"
	case KindNumber:
		return v.text == "0"
	case KindString:
		return v.text == "" && !v.blank
	case KindList, KindObject:
		return len(v.members) == 0
	default:
		return false
	}
}

// Set reports whether v is known and not empty.
func (v Value) Set() bool { return v.Known() && !v.Empty() }

// Text is the content of a string, number or boolean, and "" for anything else.
func (v Value) Text() string { return v.text }

// True reports whether v is true.
func (v Value) True() bool { return v.text == "true" }

// Len is the number of members.
func (v Value) Len() int { return len(v.members) }

// Members returns the members of a list or object. The caller must not change them.
func (v Value) Members() []Member { return v.members }

// Texts returns the Text of each member.
func (v Value) Texts() []string {
	texts := make([]string, len(v.members))
	for i, m := range v.members {
		texts[i] = m.Value.text
	}
	return texts
}

// Get returns an object's attribute. Within null all is null, and within an unknown value all is unknown.
func (v Value) Get(key string) Value {
	if v.kind != KindObject {
		return v.within()
	}
	for i := range v.members {
		if v.members[i].Key == key {
			return v.members[i].Value.SensitiveIf(v.sensitive)
		}
	}
	if v.closed {
		return Null.SensitiveIf(v.sensitive)
	}
	return Absent.SensitiveIf(v.sensitive)
}

// Closed returns an object in which every attribute that is not listed is null.
func (v Value) Closed() Value {
	v.closed = true
	return v
}

// Index returns a list's element, or null past its end.
func (v Value) Index(i int) Value {
	if v.kind != KindList {
		return v.within()
	}
	if i < 0 || i >= len(v.members) {
		return Null.SensitiveIf(v.sensitive)
	}
	return v.members[i].Value.SensitiveIf(v.sensitive)
}

// At follows a path of attribute names, map keys and list indexes.
func (v Value) At(path ...string) Value {
	for _, step := range path {
		if v.kind != KindList {
			v = v.Get(step)
		} else if i, err := strconv.Atoi(step); err == nil {
			v = v.Index(i)
		} else {
			return Absent
		}
	}
	return v
}

func (v Value) within() Value {
	switch v.kind {
	case KindNull, KindAbsent, KindUnknown:
		return v
	case KindSomething:
		return Unknown.SensitiveIf(v.sensitive)
	default:
		return Absent
	}
}

// Map returns v with each member's value converted.
func (v Value) Map(convert func(Value) Value) Value {
	if len(v.members) == 0 {
		return v
	}
	members := make([]Member, len(v.members))
	for i, m := range v.members {
		members[i] = Member{m.Key, convert(m.Value)}
	}
	v.members = members
	return v
}

// With returns an object with one attribute added or replaced.
func (v Value) With(key string, member Value) Value {
	members := slices.DeleteFunc(slices.Clone(v.members), func(m Member) bool { return m.Key == key })
	return Value{kind: KindObject, sensitive: v.sensitive, closed: v.closed, members: append(members, Member{key, member})}
}

// WithAt returns v with the value at a path replaced. A path that leads through nothing changes nothing.
func (v Value) WithAt(path []string, member Value) Value {
	if len(path) == 0 {
		return member
	}
	if v.kind == KindObject {
		return v.With(path[0], v.Get(path[0]).WithAt(path[1:], member))
	}
	if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(v.members) {
		v.members = slices.Clone(v.members)
		v.members[i].Value = v.members[i].Value.WithAt(path[1:], member)
	}
	return v
}

// Or returns v where it is set, and otherwise fallback.
func (v Value) Or(fallback Value) Value {
	if v.Set() {
		return v
	}
	return fallback
}

// SensitiveIf returns v, marked as sensitive if mark is true.
func (v Value) SensitiveIf(mark bool) Value {
	v.sensitive = v.sensitive || mark
	return v
}

// SensitiveItself reports whether the mark is on v as a whole, and not only on something in it.
func (v Value) SensitiveItself() bool { return v.sensitive }

// Sensitive reports whether v, or anything in it, is marked as sensitive.
func (v Value) Sensitive() bool {
	return v.sensitive || slices.ContainsFunc(v.members, func(m Member) bool { return m.Value.Sensitive() })
}

// Identical reports whether two values are spelled the same.
func Identical(a, b Value) bool {
	return a.kind == b.kind && a.text == b.text && slices.EqualFunc(a.members, b.members, func(x, y Member) bool {
		return x.Key == y.Key && Identical(x.Value, y.Value)
	})
}
