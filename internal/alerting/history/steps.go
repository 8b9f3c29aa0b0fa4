package history

import (
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

const maxSteps = 10

// Step is something that happened to an open finding.
type Step struct {
	Time time.Time `json:"time"`
	What string    `json:"what"`
	By   string    `json:"by,omitempty"`
}

// stepsTo adds what the last run found to be different.
func (o Open) stepsTo(now *auditor.Finding, at time.Time) []Step {
	step, then := Step{Time: at}, &o.Finding
	absorbed := func(f *auditor.Finding) bool { return f.Basis == auditor.InHistory || f.Basis == auditor.FromCode }
	switch {
	case then.ID == "":
		step.What = "first seen"
	case now.Fingerprint != o.Fingerprint:
		step.What = "changed"
	case absorbed(now) && !absorbed(then):
		step.What = "absorbed by state"
	case now.Severity != then.Severity:
		step.What = "became " + string(now.Severity)
	default:
		return o.Steps
	}
	if now.ChangedBy != nil && (then.ID == "" || now.Fingerprint != o.Fingerprint) {
		step.By = now.ChangedBy.Principal
	}
	steps := append(slices.Clip(o.Steps), step)
	if len(steps) > maxSteps {
		return slices.Delete(steps, 1, 2)
	}
	return steps
}

// Sample counts what one run left open.
type Sample struct {
	Time      time.Time                `json:"time"`
	Findings  map[auditor.Severity]int `json:"findings"`
	Unchecked int                      `json:"unchecked"`
}
