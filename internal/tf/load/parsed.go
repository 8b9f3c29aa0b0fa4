package load

import (
	"bytes"
	"crypto/sha256"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxRemembered bounds the text whose trees are kept. A tree takes some fifty times the room.
const maxRemembered = 4 << 20

type parsedKey struct {
	name   string
	digest [sha256.Size]byte
}

// parsed lets stacks share the files of the modules that they have in common. Nothing changes a tree.
var parsed struct {
	sync.Mutex
	bodies map[parsedKey]*hclsyntax.Body
	size   int
}

func parseText(text []byte, name string, isJSON bool, where place) (*hclsyntax.Body, []Problem) {
	if isJSON && bytes.Count(text, []byte(",")) > maxTokens/2 {
		return nil, []Problem{{File: name, Message: tooManyTokens}}
	} else if isJSON {
		return parseJSON(text, name, where)
	}
	key := parsedKey{name, sha256.Sum256(text)}
	parsed.Lock()
	body := parsed.bodies[key]
	if parsed.Unlock(); body != nil {
		return body, nil
	}
	body, problems := Parse(text, name)
	if problems != nil || len(text) > maxRemembered/8 {
		return body, problems
	}
	parsed.Lock()
	defer parsed.Unlock()
	if parsed.size += len(text); parsed.bodies == nil || parsed.size > maxRemembered {
		parsed.bodies, parsed.size = map[parsedKey]*hclsyntax.Body{}, len(text)
	}
	parsed.bodies[key] = body
	return body, nil
}
