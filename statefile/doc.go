// Package statefile reads Terraform's and OpenTofu's state, plans and code for package auditor.
//
// The readers accept UTF-8, and UTF-16 with a byte-order mark. Their errors give
// the cause and the remedy; the caller adds the name of the file.
package statefile

import (
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/load"
)

// MaxSize is the largest state or plan that is read, in bytes.
const MaxSize = 2 << 30

// State is one snapshot of a Terraform state. It is safe for concurrent use.
type State struct{ tf.Sealed[tf.State] }

// Plan is the JSON form of a saved plan. It is safe for concurrent use.
type Plan struct{ tf.Sealed[tf.Plan] }

// Code is a root module and the modules that it calls. It is safe for concurrent use.
type Code struct{ tf.Sealed[load.Code] }
