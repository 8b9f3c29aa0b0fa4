// Package store keeps small objects that several processes share, in a folder or a Cloud Storage bucket.
package store

import (
	"context"
	"errors"
	"strings"
)

// MaxObjectSize is the largest object that a Store reads.
const MaxObjectSize = 256 << 20

// Version identifies one content of an object. The empty Version is that of an object that does not exist.
type Version string

// ErrConflict means that the object is no longer at the version given.
var ErrConflict = errors.New("another process changed it")

// Store holds objects by key. A key is a plain file name.
type Store interface {
	// List returns the keys that begin with prefix.
	List(ctx context.Context, prefix string) ([]string, error)
	// Read returns an object, or the empty Version if there is none.
	Read(ctx context.Context, key string) ([]byte, Version, error)
	// Write replaces an object atomically, if it is still at the version given.
	Write(ctx context.Context, key string, data []byte, current Version) (Version, error)
	// Delete removes an object, if it is still at the version given.
	Delete(ctx context.Context, key string, current Version) error
	// Lock waits until nobody else holds the named lock, and holds it until unlock is called.
	// The lock of a process that dies comes free by itself.
	Lock(ctx context.Context, name string) (unlock func(), err error)
	// Locate says where an object is, for messages.
	Locate(key string) string
}

// Open returns the store at a folder's path or at gs://bucket/prefix, whose requests
// go to endpoint if that is set. It touches neither: a folder is made by the first write.
func Open(location, endpoint string) (Store, error) {
	if path, inBucket := strings.CutPrefix(location, "gs://"); inBucket {
		return openBucket(path, endpoint)
	}
	return folder(location), nil
}
