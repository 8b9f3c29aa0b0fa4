package auditor

import (
	"encoding/json"
	"slices"

	"github.com/driftaudit/driftaudit/internal/contract"
)

// Report is the result of a Run. Its JSON form is a contract, to which later versions only add.
type Report struct {
	Version int `json:"version"`
	// Complete is true where something was checked and nothing was left unchecked.
	Complete  bool          `json:"complete"`
	Stacks    []StackReport `json:"stacks"`
	Findings  []Finding     `json:"findings"` // worst resource first, with each resource's findings together
	Ignored   []Finding     `json:"ignored,omitempty"`
	Unchecked []Unchecked   `json:"unchecked"`
	Warnings  []string      `json:"warnings"`
	Summary   Summary       `json:"summary"`

	coverage *coverage
}

// StackReport says what was read for one stack.
type StackReport struct {
	Name   string  `json:"name"`
	Serial *uint64 `json:"serial,omitempty"`
	// Commit is set for code that was fetched from a repository.
	Commit string `json:"commit,omitempty"`
	// Intent lists its sources: "plan", "code" and "store". With none, the audit was two-way.
	Intent  []string `json:"intent"`
	Checked int      `json:"checked"`
	// ByProvider counts those of Checked that the real provider read.
	ByProvider  int `json:"by_provider,omitempty"`
	Unsupported int `json:"unsupported,omitempty"`
	// Code is nil where the stack has no code.
	Code *CodeCoverage `json:"code,omitempty"`

	// Resources holds Google's name for each of its resources, as a Change takes it. It is nil where the stack could not be read.
	Resources []string `json:"-"`
	// Memory is JSON that holds the intent behind open apply mismatches, and no secret.
	// Give it to the next run as Stack.Memory. It is nil where no finding is open.
	Memory []byte `json:"-"`
	// Trail is JSON, with no secret, to give to the next run as History.Trail. It is nil where the stack had no History.
	Trail []byte `json:"-"`
}

// CodeCoverage says for how many of a stack's audited resources its code gave intent.
type CodeCoverage struct {
	Resources int `json:"resources"`
	// WithIntent counts those of which every audited argument is known, and InPart those of which some are not.
	WithIntent int `json:"with_intent"`
	InPart     int `json:"in_part"`
	// Gaps accounts for all that are not WithIntent, with the commonest reason first.
	Gaps []Gap `json:"gaps,omitempty"`
}

// Gap is one reason why resources are compared with state alone, wholly or in part.
type Gap struct {
	Reason    string `json:"reason"`
	Resources int    `json:"resources"`
	Example   string `json:"example"` // an address
}

// Unchecked is something that could not be read, and so is neither clean nor missing.
type Unchecked struct {
	Stack   string `json:"stack"`   // empty for a check across stacks
	Address string `json:"address"` // empty for a whole stack
	Reason  string `json:"reason"`
}

// Summary counts resources, and ignored findings.
type Summary struct {
	Checked     int            `json:"checked"`
	Ignored     int            `json:"ignored"`
	Accepted    int            `json:"accepted,omitempty"` // those of Ignored that an Acceptance covers
	Unsupported map[string]int `json:"unsupported"`
	// ByTable and ByProvider split Checked. The second is by name and version, such as "google 7.33.0".
	ByTable    int            `json:"by_table"`
	ByProvider map[string]int `json:"by_provider,omitempty"`
	AllTypes   bool           `json:"all_types,omitempty"`
}

// Kind is what a finding says happened.
type Kind string

// The kinds of finding. Later versions may add more.
const (
	ApplyMismatch Kind = "apply_mismatch"
	Drift         Kind = "drift"
	Missing       Kind = "missing"
	Unmanaged     Kind = "unmanaged"
	Hazard        Kind = "hazard"
	Violation     Kind = "violation"
)

// Severity grades a finding by its consequence.
type Severity string

// The severities, from least to worst.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

var severities = []Severity{Info, Low, Medium, High, Critical}

// Rank orders severities from 0 for Info. It is -1 for text that is no severity.
func (s Severity) Rank() int { return slices.Index(severities, s) }

// Confidence says whether a finding rests on evidence that could have another explanation.
type Confidence string

// The levels of confidence. An inferred finding's message says why it is.
const (
	Confirmed Confidence = "confirmed"
	Inferred  Confidence = "inferred"
)

// Basis says what a finding rests on, where that is not simply a difference between state, or a plan, and the cloud.
type Basis string

// The bases. Later versions may add more.
const (
	// FromCode: state agrees with the cloud, and the code does not.
	FromCode Basis = "code"
	// StateBehind: the cloud is as intended, and state has not caught up.
	StateBehind Basis = "state_behind"
	// InHistory: state has absorbed it, and only an earlier run shows what was there before.
	InHistory Basis = "absorbed"
	// AwaitingApply: the code has changed, and state has not yet.
	AwaitingApply Basis = "awaiting_apply"
)

// Finding is one fault in one field of one resource.
type Finding struct {
	// ID is opaque and unique in a report. It lasts as long as the fault, through a change of kind or address.
	ID         string     `json:"id"`
	Kind       Kind       `json:"kind"`
	Severity   Severity   `json:"severity"`
	Confidence Confidence `json:"confidence"`
	Basis      Basis      `json:"basis,omitempty"`
	Stack      string     `json:"stack"`   // empty for an unmanaged resource, like Address
	Address    string     `json:"address"` // as Terraform writes it
	Deposed    string     `json:"deposed,omitempty"`
	Type       string     `json:"type"`
	Resource   string     `json:"resource"` // Google's name for it
	// Project is set only where Resource does not show it.
	Project string `json:"project,omitempty"`
	Field   string `json:"field"` // empty for a whole resource

	// A nil value is unknown, and JSON null is unset. A sensitive finding has none of the three.
	Intent    json.RawMessage `json:"intent,omitempty"`
	State     json.RawMessage `json:"state,omitempty"`
	Live      json.RawMessage `json:"live,omitempty"`
	Sensitive bool            `json:"sensitive,omitempty"`

	Message   string     `json:"message"`
	Effect    *Effect    `json:"effect,omitempty"`
	Cause     *Cause     `json:"cause,omitempty"`
	Fix       *Fix       `json:"fix,omitempty"`
	ChangedBy *ChangedBy `json:"changed_by,omitempty"`
	Location  *Location  `json:"location,omitempty"`

	// Owner is the controller that made an unmanaged resource, and Import an import block for it.
	Owner  string `json:"owner,omitempty"`
	Import string `json:"import,omitempty"`

	// AcrossStacks marks a finding that only a view of several states can show.
	AcrossStacks bool   `json:"across_stacks,omitempty"`
	IgnoreReason string `json:"ignore_reason,omitempty"` // only in Report.Ignored
	// Accepted marks a finding in Report.Ignored that an Acceptance covers, and not a rule.
	Accepted bool `json:"accepted,omitempty"`
	// Accept is the command that accepts it. It is set for a finding that is in a store.
	Accept string `json:"accept,omitempty"`

	// URL is its place on the status page. It is set only in alerts.
	URL string `json:"url,omitempty"`

	// Fingerprint changes when the live value does, and reveals nothing of a sensitive one.
	Fingerprint string `json:"-"`
}

// Effect is what a finding does to traffic: a Summary, the Traffic that is NewlyAllowed and NewlyBlocked,
// and the first Instances of the InstanceCount that it reaches.
type Effect contract.EffectOf[Traffic, Instance]

// Traffic is every connection from one of Sources, but for Except, to one of Destinations on one of Ports.
// Each end is a range, "tag:NAME", "serviceAccount:EMAIL" or "every VM".
type Traffic contract.Traffic

// Instance is a live VM: its Resource and its PublicAddress.
type Instance contract.Instance

// Cause is a known provider fault that fits the evidence: a Summary, its Issue, the version that it is FixedIn, and a Workaround.
type Cause contract.Cause

// Fix is how to put a finding right: a Command for a POSIX shell, a Warning and a Console link. driftaudit never runs it.
type Fix contract.Fix

// ChangedBy is the last change to the resource, which need not be the one behind the finding:
// its Principal, Time and Method, and the tool that it came Via.
type ChangedBy contract.ChangedBy

// Location is where the code declares the resource.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// URL is set for code that was fetched from GitHub or GitLab.
	URL string `json:"url,omitempty"`
}
