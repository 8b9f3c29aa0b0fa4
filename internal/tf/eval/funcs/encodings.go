package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	ctyencoding "github.com/hashicorp/go-cty-funcs/encoding"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

func encodings() map[string]Function {
	return map[string]Function{
		"base64decode":     ofText(fromBase64),
		"base64encode":     from(ctyencoding.Base64EncodeFunc),
		"base64gunzip":     ofText(gunzip),
		"base64gzip":       ofText(gzipped),
		"csvdecode":        decoding(from(stdlib.CSVDecodeFunc)),
		"jsondecode":       decoding(bounded(stdlib.JSONDecodeFunc, jsonSize)),
		"jsonencode":       from(stdlib.JSONEncodeFunc),
		"textdecodebase64": ofTexts(decodeText),
		"textencodebase64": ofTexts(encodeText),
		"urldecode":        ofText(url.QueryUnescape),
		"urlencode":        from(ctyencoding.URLEncodeFunc),
		"yamldecode":       decoding(bounded(ctyyaml.YAMLDecodeFunc, yamlSize)),
		"yamlencode":       from(ctyyaml.YAMLEncodeFunc),
	}
}

// fromBase64 is not the library's, which logs what it cannot decode.
func fromBase64(text string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if !utf8.Valid(decoded) {
		return "", errors.New("it is not UTF-8")
	}
	return string(decoded), err
}

// gzipped flushes before it closes, as Terraform does, since that shows in the result.
func gzipped(text string) (string, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, text)
	err = errors.Join(err, writer.Flush(), writer.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

func gunzip(text string) (string, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err != nil {
		return "", err
	}
	unpacked, err := io.ReadAll(io.LimitReader(reader, MaxSize+1))
	if len(unpacked) > MaxSize {
		return "", ErrTooLarge
	}
	return string(unpacked), err
}

func characterSet(name string) (encoding.Encoding, error) {
	found, err := ianaindex.IANA.Encoding(name)
	if found == nil {
		return nil, errors.Join(err, errors.New("the encoding is not supported"))
	}
	return found, nil
}

func encodeText(text, name string) (cty.Value, error) {
	set, err := characterSet(name)
	if err != nil {
		return cty.NilVal, err
	}
	encoded, err := set.NewEncoder().Bytes([]byte(text))
	return cty.StringVal(base64.StdEncoding.EncodeToString(encoded)), err
}

func decodeText(text, name string) (cty.Value, error) {
	set, setErr := characterSet(name)
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err = errors.Join(setErr, err); err != nil {
		return cty.NilVal, err
	}
	decoded, err := set.NewDecoder().Bytes(encoded)
	if bytes.ContainsRune(decoded, utf8.RuneError) {
		err = errors.New("it is not in that encoding")
	}
	return cty.StringVal(string(decoded)), err
}

// jsonSize reads a document without recursion, ahead of a decoder that has no limits.
func jsonSize(args []cty.Value) (size float64) {
	if args[0].IsNull() {
		return 0
	}
	decoder := jsontext.NewDecoder(strings.NewReader(args[0].AsString()), jsontext.AllowDuplicateNames(true))
	for size <= MaxSize {
		if _, err := decoder.ReadToken(); err != nil {
			return size
		}
		if size += ElementSize; decoder.StackDepth() > maxNesting {
			return MaxSize + 1
		}
	}
	return size
}

// yamlSize counts what a document's aliases multiply it into, with a parser that does not follow them.
func yamlSize(args []cty.Value) (size float64) {
	var document yaml.Node
	if args[0].IsNull() {
		return 0
	}
	if err := yaml.Unmarshal([]byte(args[0].AsString()), &document); err != nil && strings.Contains(err.Error(), "max depth") {
		return MaxSize + 1
	}
	var count func(node *yaml.Node, depth int)
	count = func(node *yaml.Node, depth int) {
		if size += float64(ElementSize + len(node.Value)); depth > maxNesting {
			size += MaxSize
		}
		if node.Alias != nil && size <= MaxSize {
			count(node.Alias, depth+1)
		}
		for i := 0; i < len(node.Content) && size <= MaxSize; i++ {
			count(node.Content[i], depth+1)
		}
	}
	count(&document, 0)
	return size
}
