package api

import "errors"

// Named rejects an answer that is not the resource, such as a proxy's `{}`.
func Named[T any](item *T, err error, name func(*T) string) (*T, error) {
	if err == nil && name(item) == "" {
		return nil, errors.New("the answer is not a resource")
	}
	return item, err
}

// OrEmpty reads a part that Google left out as an empty one.
func OrEmpty[T any](part *T) *T {
	if part == nil {
		return new(T)
	}
	return part
}
