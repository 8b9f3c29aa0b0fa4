// Package cloud is the seam between the auditor and the live reads.
package cloud

// Provider knows the resource types of a cloud, and reads them.
type Provider struct{}
