package fakegcp

import (
	"strings"

	"github.com/tidwall/gjson"
)

// mask is a parsed `fields` parameter. A nil mask keeps everything.
type mask map[string]mask

// masked keeps the parts of an answer that a `fields` parameter asks for, so that a field left out of one shows in tests.
func masked(answer []byte, fields string) []byte {
	if fields == "" {
		return answer
	}
	wanted := mask{}
	wanted.parse(fields)
	return wanted.apply(nil, gjson.ParseBytes(answer))
}

// parse reads "a,b/c,d(e,f)" up to a closing bracket, and returns what follows that.
func (m mask) parse(text string) string {
	for text != "" && text[0] != ')' {
		end := strings.IndexAny(text+",", ",()")
		steps := strings.Split(text[:end], "/")
		text = text[end:]
		nested := strings.HasPrefix(text, "(")
		node := m
		for i, step := range steps {
			if node[step] == nil && (nested || i < len(steps)-1) {
				node[step] = mask{}
			} else if node[step] == nil {
				node[step] = nil
			}
			node = node[step]
		}
		if nested {
			text = node.parse(text[1:])
		}
		text = strings.TrimPrefix(text, ",")
	}
	return strings.TrimPrefix(text, ")")
}

func (m mask) apply(out []byte, item gjson.Result) []byte {
	if m == nil || item.Type != gjson.JSON {
		return append(out, item.Raw...)
	}
	brackets := "{}"
	if item.IsArray() {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	start := len(out)
	item.ForEach(func(key, member gjson.Result) bool {
		below, wanted := m[key.Str]
		if item.IsArray() {
			below, wanted = m, true
		} else if !wanted {
			below, wanted = m["*"]
		}
		if !wanted {
			return true
		}
		if len(out) > start {
			out = append(out, ',')
		}
		if item.IsObject() {
			out = append(append(out, key.Raw...), ':')
		}
		out = below.apply(out, member)
		return true
	})
	return append(out, brackets[1])
}
