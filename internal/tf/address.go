package tf

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// Path is an address in parts: any calls of modules, and then perhaps a resource.
type Path []PathStep

// PathStep is one call of a module, or one resource.
type PathStep struct {
	Name string // module.edge, google_compute_firewall.web or data.google_project.this
	Key  string // ["eu"], [0] or ""
}

func (p Path) String() string {
	parts := make([]string, len(p))
	for i, step := range p {
		parts[i] = step.Name + step.Key
	}
	return strings.Join(parts, ".")
}

// WithoutKeys is the address of the block that all its instances share.
func (p Path) WithoutKeys() string {
	bare := slices.Clone(p)
	for i := range bare {
		bare[i].Key = ""
	}
	return bare.String()
}

// Call returns the name of the module block that a step stands for, if it is one.
func (s PathStep) Call() (name string, ok bool) { return strings.CutPrefix(s.Name, "module.") }

// Path splits the object's address. Keys may hold dots, brackets and quotes.
func (o *Object) Path() Path {
	var path Path
	for rest := o.Module; strings.HasPrefix(rest, "module."); rest = strings.TrimPrefix(rest, ".") {
		nameEnd := len("module.") + strings.IndexAny(rest[len("module."):]+".", ".[")
		keyEnd := nameEnd + indexLength(rest[nameEnd:])
		path, rest = append(path, PathStep{rest[:nameEnd], rest[nameEnd:keyEnd]}), rest[keyEnd:]
	}
	own := strings.TrimPrefix(strings.TrimPrefix(o.Address, o.Module), ".")
	nameEnd := strings.IndexByte(own+"[", '[')
	return append(path, PathStep{own[:nameEnd], own[nameEnd:]})
}

// ObjectAt is the managed object with an address.
func ObjectAt(address string) *Object {
	steps := (&Object{Module: address, Address: address}).Path()
	object := &Object{Address: address, Module: steps[:len(steps)-1].String()}
	steps = object.Path()
	object.Type, object.Name, _ = strings.Cut(steps[len(steps)-1].Name, ".")
	return object
}

// indexLength measures the [0] or ["key"] that text starts with, if any.
func indexLength(text string) int {
	if !strings.HasPrefix(text, "[") {
		return 0
	}
	quoted := false
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case text[i] == ']' && !quoted:
			return i + 1
		}
	}
	return len(text)
}

// Within puts a name in a module, whose address is "" at the root.
func Within(module, name string) string {
	if module == "" {
		return name
	}
	return module + "." + name
}

// Index writes an instance key as Terraform does in an address: [0] or ["eu"].
func Index(key value.Value) string {
	switch key.Kind() {
	case value.KindNumber:
		return "[" + key.Text() + "]"
	case value.KindString:
		return "[" + Quote(key.Text()) + "]"
	default:
		return ""
	}
}

// IndexOf is Index for a key in the code.
func IndexOf(key cty.Value) string {
	switch key.Type() {
	case cty.Number:
		index, _ := key.AsBigFloat().Int64()
		return "[" + strconv.FormatInt(index, 10) + "]"
	case cty.String:
		return "[" + Quote(key.AsString()) + "]"
	default:
		return ""
	}
}

// Quote writes text as an HCL string.
func Quote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\{`, r) }) {
		return `"` + text + `"` // the writer is slow, and nearly every key is plain
	}
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}
