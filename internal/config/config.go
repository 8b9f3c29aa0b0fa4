// Package config reads the configuration file.
//
// The types here are the file's definition. The loader and configs/driftaudit.schema.json both
// follow their yaml tags, where a key without omitempty is required, and editors show their comments.
package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
)

// Config says what driftaudit audits, when, and whom it tells.
type Config struct {
	// The Terraform states to audit.
	Stacks []Stack `yaml:"stacks" jsonschema:"minItems=1"`
	// Names of stacks whose state was deleted on purpose after a glob had matched it. Only * is special.
	Retired Patterns `yaml:"retired,omitempty"`
	// Findings to accept.
	Ignore []IgnoreRule `yaml:"ignore,omitempty"`

	// Audit every Google resource type. Those without a table are read by the real provider.
	AllTypes bool `yaml:"all_types,omitempty"`
	// Also report instances, firewall rules and workloads that no state holds.
	Unmanaged bool `yaml:"unmanaged,omitempty"`
	// Also report the IAM grants that no state claims.
	UnmanagedGrants bool `yaml:"unmanaged_grants,omitempty"`
	// Look up each finding's last change in Cloud Audit Logs.
	ChangedBy bool `yaml:"changed_by,omitempty"`
	// The severity of unresolved Assured Workloads violations. The default is info.
	ViolationSeverity auditor.Severity `yaml:"violation_severity,omitempty"`
	// Limits on the requests to each Google Cloud project.
	API API `yaml:"api,omitempty"`

	// Where the alert history is kept: a folder or gs://bucket/prefix. The default is .driftaudit beside this file.
	Store string `yaml:"store,omitempty"`
	// Where alerts go.
	Alerts []Alert `yaml:"alerts,omitempty"`
	// How many runs in a row may leave a stack unchecked before that is an alert. The default is 3.
	UncheckedAfter int `yaml:"unchecked_after,omitempty"`

	// When serve audits, as a cron expression. The default is every 15 minutes.
	Schedule Schedule `yaml:"schedule,omitempty"`
	// How long one of serve's audits may take. The default is 10m.
	Timeout Duration `yaml:"timeout,omitempty"`
	// The address that serve listens on. The default is 127.0.0.1:8080, or :$PORT where PORT is set.
	Listen string `yaml:"listen,omitempty"`
	// The token for POST /audit and, off loopback, for the status page.
	Token Secret `yaml:"token,omitempty"`
	// A proxy in front of serve authenticates visitors, so the status page needs no token.
	AuthProxy bool `yaml:"auth_proxy,omitempty"`
}

// NeedsEveryState reports a search for what no state holds.
func (c *Config) NeedsEveryState() bool { return c.Unmanaged || c.UnmanagedGrants }

// Stack is one Terraform state, or a glob of them. It needs state, dir or both.
type Stack struct {
	// Its name in reports and alerts. A glob's stacks are named NAME/PATH.
	Name string `yaml:"name"`
	// A path or URL of the state, or a glob.
	State string `yaml:"state,omitempty"`
	// A Terraform folder. Its code gives intent and, without state, its backend block finds the state.
	Dir string `yaml:"dir,omitempty"`
	// The workspace of dir's backend. With state, it is only the value of terraform.workspace.
	Workspace string `yaml:"workspace,omitempty"`
	// Completes dir's backend block, like terraform init -backend-config: each is KEY=VALUE or a file.
	BackendConfig []string `yaml:"backend_config,omitempty"`
	// The variable files that dir is applied with. A relative path starts at dir. An empty list says that there are none.
	VarFiles []string `yaml:"var_files,omitempty"`
	// Values for dir's variables. They win over var_files.
	Vars Variables `yaml:"vars,omitempty"`
	// A service account to read this stack's state and resources as.
	Impersonate string `yaml:"impersonate,omitempty"`
}

// API limits the requests to each project, whose quota is shared with other callers.
type API struct {
	// Requests in flight at once. The default is 8.
	Concurrency int `yaml:"concurrency,omitempty"`
	// Requests started each second. The default is 20.
	RequestsPerSecond float64 `yaml:"requests_per_second,omitempty"`
}

// IgnoreRule accepts the findings that match every part given. In patterns only * is special.
type IgnoreRule struct {
	// A pattern for the stack's name.
	Stack string `yaml:"stack,omitempty"`
	// A pattern for the Terraform address or, for an unmanaged resource, Google's name for it.
	Address string `yaml:"address,omitempty"`
	// A pattern for the resource type.
	Type string `yaml:"type,omitempty"`
	// A pattern for the field. It also matches the fields below it.
	Field string `yaml:"field,omitempty"`
	// The kind of finding.
	Kind auditor.Kind `yaml:"kind,omitempty"`
	// Why these findings are acceptable.
	Reason string `yaml:"reason"`
	// The last day (UTC) on which the rule applies, such as 2027-03-01, or the time at which it ends.
	Until Expiry `yaml:"until,omitempty"`
}

// IgnoreRules returns the rules as the auditor takes them.
func (c *Config) IgnoreRules() []auditor.IgnoreRule {
	var rules []auditor.IgnoreRule
	for _, r := range c.Ignore {
		rules = append(rules, auditor.IgnoreRule{
			Stack: r.Stack, Address: r.Address, Type: r.Type, Field: r.Field, Kind: r.Kind,
			Reason: r.Reason, Until: time.Time(r.Until),
		})
	}
	return rules
}

// Alert is one destination. It needs exactly one of slack, webhook and alertmanager.
type Alert struct {
	// The URL of a Slack incoming webhook.
	Slack Secret `yaml:"slack,omitempty"`
	// A URL to post events to as JSON.
	Webhook Secret `yaml:"webhook,omitempty"`
	// The base URL of an Alertmanager.
	Alertmanager Secret `yaml:"alertmanager,omitempty"`
	// The key that signs the webhook's requests, as Standard Webhooks: whsec_ and then base64.
	Secret Secret `yaml:"secret,omitempty"`

	// Its name in logs and metrics. A named destination keeps its history when its URL changes.
	Name string `yaml:"name,omitempty"`
	// The least severity that it hears of. The default is low.
	MinSeverity auditor.Severity `yaml:"min_severity,omitempty"`
	// Patterns for the stacks that it hears of. The default is all. Only * is special.
	Stacks Patterns `yaml:"stacks,omitempty"`
	// How long until it is reminded of an open finding, or never. The default is 24h.
	Remind Interval `yaml:"remind,omitempty"`
}

// Service is a kind of destination.
type Service string

// The services, each named as its key.
const (
	Slack        Service = "slack"
	Webhook      Service = "webhook"
	Alertmanager Service = "alertmanager"
)

// Target returns the destination's service and URL.
func (a *Alert) Target() (Service, Secret) {
	switch {
	case a.Slack != "":
		return Slack, a.Slack
	case a.Alertmanager != "":
		return Alertmanager, a.Alertmanager
	default:
		return Webhook, a.Webhook
	}
}

// ID identifies the destination in the store. It does not depend on its place in the file.
func (a *Alert) ID() string {
	service, url := a.Target()
	digest := sha256.Sum256([]byte(url))
	return string(service) + ":" + cmp.Or(a.Name, hex.EncodeToString(digest[:6]))
}
