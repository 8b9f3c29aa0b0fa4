package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Printable spells out, as Go would, the characters that act on a display instead of
// appearing on it: terminal escapes, line breaks, and controls of text direction.
func Printable(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// PrintableLines is Printable for text whose line breaks are meant.
func PrintableLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// WriteJSON writes indented JSON that is safe on a terminal, and that decodes to exactly the document.
func WriteJSON(w io.Writer, document any) error {
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = w.Write(append(PrintableJSON(encoded), '\n'))
	return err
}

// PrintableJSON escapes what Printable would spell out.
func PrintableJSON(encoded []byte) []byte {
	out := bytes.NewBuffer(make([]byte, 0, len(encoded)+1))
	// Apart from line breaks and tabs, which encoding/json escapes in strings, these occur only in strings.
	for _, r := range string(encoded) {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return out.Bytes()
}
