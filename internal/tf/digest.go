package tf

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// Digest stands for a value in the store. It is keyed by the state's lineage, a random id that only those
// who can read the secrets themselves know. A state without one gets a digest too short to confirm a guess.
func (s *State) Digest(v value.Value) string {
	text := v.Text()
	if v.Empty() {
		text = "\x00"
	} else if v.Kind() == value.KindList {
		text = strings.Join(slices.Sorted(slices.Values(v.Texts())), "\x00")
	}
	mac := hmac.New(sha256.New, []byte(s.Lineage))
	mac.Write([]byte(text))
	if s.Lineage == "" {
		return hex.EncodeToString(mac.Sum(nil)[:2])
	}
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// LineageDigest tells whether two states have one lineage, and does not give it away.
func (s *State) LineageDigest() string { return s.Digest(value.Null) }

// Revision changes whenever the state is written.
func (s *State) Revision() string {
	s.revisionOnce.Do(func() { s.revision = s.digestResources() })
	return s.revision
}

func (s *State) digestResources() string {
	mac := hmac.New(sha256.New, []byte(s.Lineage))
	if s.Serial != nil {
		fmt.Fprint(mac, *s.Serial)
	}
	for i := range s.Resources {
		_, _ = io.WriteString(mac, s.Resources[i].Address)
		_, _ = io.WriteString(mac, s.Resources[i].Attributes)
	}
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
