package provider

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/plugin"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// secretInPractice matches the attributes whose values are often secret, though no schema says so.
var secretInPractice = regexp.MustCompile(`(^|[._])(envs?|env_vars|(environment|env)_variables|variables|substitutions|scripts?|headers?|headers_to_add|header_value|` +
	`args|arguments|commands?|metadata_items|user_data|body|content|contents|data|text|payload|connection_string|parameters|properties|airflow_config_overrides)($|\.)|(^|\.)metadata$`)

func secretName(name string) bool { return tf.SoundsSecret(name) || secretInPractice.MatchString(name) }

func secretPlace(at place) bool {
	return secretInPractice.MatchString(at.attribute) || slices.ContainsFunc(at.path, tf.SoundsSecret)
}

// secretText matches a private key, and a URL with a password or a query.
var secretText = regexp.MustCompile(`PRIVATE KEY|://[^/\s]*@|://\S*\?`)

// holdsSecret looks inside a value that is reported whole.
func holdsSecret(shape *plugin.Shape, v value.Value) bool {
	switch {
	case !v.Set():
		return false
	case shape.Kind == plugin.Scalar:
		return secretText.MatchString(v.Text())
	case shape.Kind == plugin.Record:
		return slices.ContainsFunc(shape.Fields, func(f plugin.Field) bool {
			own := v.Get(f.Name)
			return compared(f) && own.Set() && (f.Sensitive || secretName(f.Name) || holdsSecret(f.Shape, own))
		})
	default:
		return slices.ContainsFunc(v.Members(), func(m value.Member) bool { return tf.SoundsSecret(m.Key) || holdsSecret(shape.Element, m.Value) })
	}
}

// discreet keeps only the start of the provider's own words, and none of the values that they may quote.
func discreet(err error, q question) error {
	complaint, isComplaint := errors.AsType[plugin.Complaint](err)
	if !isComplaint {
		return err
	}
	text := string(complaint)
	text = text[:strings.IndexAny(text+"\n", "\n{[\"'")]
	state, _ := q.origin.Values()
	for _, values := range []value.Value{state, q.after, q.code} {
		text = withoutSecrets(text, values, false)
	}
	return fmt.Errorf("the provider says: %.200s", strings.TrimRight(text, " :"))
}

func withoutSecrets(text string, v value.Value, secret bool) string {
	if secret = secret || v.SensitiveItself(); secret && v.Kind() == value.KindString && v.Set() {
		return strings.ReplaceAll(text, v.Text(), "(secret)")
	}
	for _, member := range v.Members() {
		text = withoutSecrets(text, member.Value, secret || secretName(member.Key))
	}
	return text
}
