package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/lib/safeurl"
)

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

	// A token to send as "Authorization: Bearer".
	Token Secret `yaml:"token,omitempty"`
	// Allows an http:// URL beyond loopback, as inside a cluster.
	PlainHTTP bool `yaml:"plain_http,omitempty"`
	// Its name in logs and metrics. A named destination keeps its history when its URL changes.
	Name string `yaml:"name,omitempty"`
	// The least severity that it hears of. The default is low.
	MinSeverity auditor.Severity `yaml:"min_severity,omitempty"`
	// Patterns for the stacks that it hears of. The default is all. Only * is special.
	Stacks Patterns `yaml:"stacks,omitempty"`
	// The kinds of finding that it hears of. The default is all.
	Kinds []AlertKind `yaml:"kinds,omitempty"`
	// Patterns for the resource types that it hears of.
	Types Patterns `yaml:"types,omitempty"`
	// Patterns for the ids of the projects that it hears of.
	Projects Patterns `yaml:"projects,omitempty"`
	// Patterns for the Terraform addresses that it hears of or, for what is unmanaged, Google's names.
	Addresses Patterns `yaml:"addresses,omitempty"`
	// How long a finding must have lasted before it hears of it. The default is 0s.
	For Delay `yaml:"for,omitempty"`
	// How long a finding must have been gone before it hears of that. The default is 0s.
	KeepFiringFor Delay `yaml:"keep_firing_for,omitempty"`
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
	service, address := a.Target()
	digest := sha256.Sum256([]byte(address))
	return string(service) + ":" + cmp.Or(a.Name, hex.EncodeToString(digest[:6]))
}

// AlertKind is a kind of finding, or "unchecked".
type AlertKind string

// URL parses the destination's. Its errors never quote it.
func (a *Alert) URL() (*url.URL, error) {
	_, address := a.Target()
	if rest, plain := strings.CutPrefix(string(address), "http://"); plain && a.PlainHTTP {
		parsed, err := safeurl.Parse("https://" + rest)
		if err == nil {
			parsed.Scheme = "http"
		}
		return parsed, err
	}
	parsed, err := safeurl.Parse(string(address))
	if err != nil && strings.HasPrefix(string(address), "http://") {
		err = fmt.Errorf("%w, or set plain_http: true", err)
	}
	return parsed, err
}

// Hears reports whether a finding is routed to the destination. An unchecked stack could hold any type, project or address.
func (a *Alert) Hears(f *auditor.Finding) bool {
	fits := func(patterns Patterns, text string) bool { return len(patterns) == 0 || patterns.Match(text) }
	project := f.Project
	if rest, named := strings.CutPrefix(f.Resource, "projects/"); named && project == "" {
		project, _, _ = strings.Cut(rest, "/")
	}
	return fits(a.Stacks, f.Stack) && (len(a.Kinds) == 0 || slices.Contains(a.Kinds, AlertKind(f.Kind))) &&
		(f.Kind == "unchecked" || fits(a.Types, f.Type) && fits(a.Projects, project) && fits(a.Addresses, cmp.Or(f.Address, f.Resource)))
}
