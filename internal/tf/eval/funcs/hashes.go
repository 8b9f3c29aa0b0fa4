package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"

	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/uuid"
)

// digests serve both the functions of these names and those with "file" before them.
var digests = map[string]func([]byte) string{
	"md5":          digest(md5.New, hex.EncodeToString),
	"sha1":         digest(sha1.New, hex.EncodeToString),
	"sha256":       digest(sha256.New, hex.EncodeToString),
	"sha512":       digest(sha512.New, hex.EncodeToString),
	"base64sha256": digest(sha256.New, base64.StdEncoding.EncodeToString),
	"base64sha512": digest(sha512.New, base64.StdEncoding.EncodeToString),
}

func digest(newHash func() hash.Hash, encode func([]byte) string) func([]byte) string {
	return func(content []byte) string {
		sum := newHash()
		sum.Write(content)
		return encode(sum.Sum(nil))
	}
}

func hashes() map[string]Function {
	table := map[string]Function{"rsadecrypt": from(crypto.RsaDecryptFunc), "uuidv5": from(uuid.V5Func)}
	for name, sum := range digests {
		table[name] = ofText(func(text string) (string, error) { return sum([]byte(text)), nil })
	}
	return table
}
