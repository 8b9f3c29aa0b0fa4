// Package fakegcp imitates the Google APIs that driftaudit, Terraform's provider and
// gcloud call. It speaks HTTP to the real clients, for the demo, the tests and the benchmark.
package fakegcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Cloud maps API paths, such as compute/v1/projects/P/global/firewalls/N, to the answers for them.
// Lists are derived from the paths. Set its fields before it serves.
type Cloud struct {
	PageSize int           // the most items on a page; the default is Google's 500
	Latency  time.Duration // added to every answer

	writable    atomic.Bool
	mu          sync.Mutex
	world       map[string]json.RawMessage
	unreachable []string
	requests    []string
	lastID      uint64
	queue       []*message
	members     map[string][]string // sorted paths by list; dropped on every change, like pages
	pages       map[string][]byte
}

// New returns a cloud that holds the given JSON objects of paths and answers, as in a case's live.json.
func New(worlds ...[]byte) (*Cloud, error) {
	cloud := &Cloud{world: map[string]json.RawMessage{}}
	for _, world := range worlds {
		var compact bytes.Buffer
		if err := json.Compact(&compact, world); err != nil {
			return nil, fmt.Errorf("fake cloud: %w", err)
		}
		if err := json.Unmarshal(compact.Bytes(), &cloud.world); err != nil {
			return nil, fmt.Errorf("fake cloud: %w", err)
		}
	}
	return cloud, nil
}

// Get returns the answer at a path, or nil.
func (c *Cloud) Get(path string) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.world[path]
}

// Put adds or replaces the JSON answer at a path.
func (c *Cloud) Put(path string, answer []byte) {
	c.change(func() { c.world[path] = answer })
}

// Delete removes the answer at a path, and the policies that go with it.
func (c *Cloud) Delete(path string) {
	c.change(func() {
		maps.DeleteFunc(c.world, func(stored string, _ json.RawMessage) bool {
			resource, isPolicy := strings.CutSuffix(stored, ":getIamPolicy")
			return stored == path || isPolicy && policyParent(resource) == path
		})
	})
}

// AllowWrites lets Terraform and gcloud change the cloud. Until then it refuses writes, so that a test notices any.
func (c *Cloud) AllowWrites() { c.writable.Store(true) }

// SetUnreachable takes scopes such as zones/us-central1-a out of lists, and fails reads in them.
func (c *Cloud) SetUnreachable(scopes ...string) {
	c.change(func() { c.unreachable = scopes })
}

func (c *Cloud) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	c.members, c.pages = nil, nil
}

// Paths returns every path that has an answer, sorted.
func (c *Cloud) Paths() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.world))
}

// TakeRequests returns "METHOD path" for each request since the last call, but for those to a subscription.
func (c *Cloud) TakeRequests() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.requests
	c.requests = nil
	return taken
}

// ServeHTTP answers one API call.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	due := time.After(c.Latency)
	call := newCall(r)
	c.mu.Lock()
	if !c.canonical(call).consumes() {
		c.requests = append(c.requests, r.Method+" "+strings.Trim(r.URL.Path, "/"))
	}
	body, failure := c.answer(call)
	c.mu.Unlock()
	select {
	case <-due:
	case <-r.Context().Done():
		return
	}
	if failure != nil {
		failure.Write(w)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	_, _ = w.Write(body)
}

// Error is a failure in the shape that Google gives it.
type Error struct {
	Status          int
	Reason, Message string
}

// Write sends the error.
func (e *Error) Write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(e.Status)
	_, _ = fmt.Fprintf(w, `{"error":{"code":%d,"message":%[2]q,"errors":[{"domain":"global","reason":%[3]q,"message":%[2]q}]}}`,
		e.Status, e.Message, e.Reason)
}

func (c *Cloud) stored(path string) (object, *Error) {
	if answer, ok := c.world[path]; ok {
		return object(answer), nil
	}
	return nil, &Error{http.StatusNotFound, "notFound", "The resource '" + strings.TrimPrefix(path, "compute/v1/") + "' was not found"}
}

func (c *Cloud) storedOrEmpty(path string) object {
	if answer, ok := c.world[path]; ok {
		return object(answer)
	}
	return object("{}")
}

// keep stores an answer as Google would give it back.
func (c *Cloud) keep(path string, answer object) object {
	answer = answer.pruned()
	c.world[path], c.members, c.pages = json.RawMessage(answer), nil, nil
	return answer
}

// drop removes an answer, and whatever is stored below it, such as its policy.
func (c *Cloud) drop(path string) {
	maps.DeleteFunc(c.world, func(stored string, _ json.RawMessage) bool {
		rest, within := strings.CutPrefix(stored, path)
		return within && (rest == "" || rest[0] == '/' || rest[0] == ':')
	})
	c.members, c.pages = nil, nil
}

func (c *Cloud) newID() string {
	c.lastID++
	return strconv.FormatUint(8420000000000000000+c.lastID, 10)
}

// World returns every answer by its path, as in a case's live.json.
func (c *Cloud) World() ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return json.MarshalIndent(c.world, "", " ")
}
