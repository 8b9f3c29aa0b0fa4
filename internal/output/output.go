// Package output writes a report for people and for programs.
//
// Every string in a report may have come from a state or from the cloud,
// so each format passes all of them through Printable and its own escaping.
package output

import (
	"bytes"
	"fmt"
	"io"

	"github.com/driftaudit/driftaudit/auditor"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
	JUnit    Format = "junit"
)

// Formats lists every format.
var Formats = []Format{Text, JSON, Markdown, SARIF, JUnit}

// Options says how to write a report.
type Options struct {
	Format      Format
	ShowIgnored bool

	Color bool // for Text
	Width int  // for Text, in columns; zero is 100
	// FailOn is the least severity that JUnit counts as a failure. The default is Low.
	FailOn  auditor.Severity
	Version string // of driftaudit, for SARIF
}

// Write writes the report in one piece.
func Write(w io.Writer, report *auditor.Report, options Options) error {
	shown := *report
	if !options.ShowIgnored {
		shown.Ignored = nil
	}
	var out bytes.Buffer
	var err error
	switch options.Format {
	case Text:
		writeText(&out, &shown, options)
	case JSON:
		err = WriteJSON(&out, &shown)
	case Markdown:
		writeMarkdown(&out, &shown)
	case SARIF:
		err = WriteJSON(&out, sarifLog(&shown, options.Version))
	case JUnit:
		err = writeJUnit(&out, &shown, options.FailOn)
	default:
		err = fmt.Errorf("there is no format %q", options.Format)
	}
	if err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}
