// Package tf models what Terraform recorded and what it was asked for: state, plans and configuration.
package tf

// Sealed carries a value through a public API without making its shape a promise.
type Sealed[T any] struct{ content *T }

// Seal wraps content.
func Seal[T any](content *T) Sealed[T] { return Sealed[T]{content} }

// Open returns what was sealed, or nil for the zero Sealed.
func Open[T any](sealed Sealed[T]) *T { return sealed.content }
