package fakegcp

import (
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// object is a JSON object. It stays text, so that the fake keeps whatever fields it is sent. Paths are gjson's.
type object []byte

func (o object) get(path string) gjson.Result { return gjson.GetBytes(o, path) }
func (o object) text(path string) string      { return o.get(path).String() }

// part returns the object at a path, or an empty one.
func (o object) part(path string) object {
	if found := o.get(path); found.IsObject() {
		return object(found.Raw)
	}
	return object("{}")
}

func (o object) parts(path string) (all []object) {
	for _, element := range o.get(path).Array() {
		all = append(all, object(element.Raw))
	}
	return all
}

// with sets a path to JSON. The paths are this package's own, and so are valid.
func (o object) with(path, raw string) object {
	if raw == "" {
		changed, _ := sjson.DeleteBytes(slices.Clone(o), path)
		return changed
	}
	changed, _ := sjson.SetRawBytes(slices.Clone(o), path, []byte(raw))
	return changed
}

func (o object) withText(path, text string) object { return o.with(path, quoted(text)) }

func (o object) withParts(path string, parts []object) object {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = string(part)
	}
	return o.with(path, "["+strings.Join(texts, ",")+"]")
}

func (o object) eachPart(path string, change func(index int, part object) object) object {
	parts := o.parts(path)
	for i := range parts {
		parts[i] = change(i, parts[i])
	}
	return o.withParts(path, parts)
}

// merged is a JSON merge patch: objects are merged, null removes, and anything else replaces.
func (o object) merged(patch object) object {
	gjson.ParseBytes(patch).ForEach(func(key, member gjson.Result) bool {
		switch name := gjson.Escape(key.Str); {
		case member.Type == gjson.Null:
			o = o.with(name, "")
		case member.IsObject():
			o = o.with(name, string(o.part(name).merged(object(member.Raw))))
		default:
			o = o.with(name, member.Raw)
		}
		return true
	})
	return o
}

// over fills in the defaults that o lacks.
func (o object) over(defaults string) object { return object(defaults).merged(o.pruned()) }

// taking copies some fields from another object, and removes those that it lacks.
func (o object) taking(from object, paths ...string) object {
	for _, path := range paths {
		o = o.with(path, from.get(path).Raw)
	}
	return o
}

// pruned leaves out nulls and empty lists, as Google does.
func (o object) pruned() object { return object(prune(gjson.ParseBytes(o))) }

func prune(item gjson.Result) string {
	if item.Type != gjson.JSON {
		return item.Raw
	}
	var members []string
	item.ForEach(func(key, member gjson.Result) bool {
		if text := prune(member); text != "null" && text != "[]" && item.IsObject() {
			members = append(members, key.Raw+":"+text)
		} else if text != "null" && item.IsArray() {
			members = append(members, text)
		}
		return true
	})
	if item.IsArray() {
		return "[" + strings.Join(members, ",") + "]"
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (o object) fingerprint() string {
	return base64.URLEncoding.EncodeToString(fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(o)))
}

func quoted(text string) string { return string(gjson.AppendJSONString(nil, text)) }
