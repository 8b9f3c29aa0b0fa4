package store

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/driftaudit/driftaudit/internal/dev/tofutest"
	"github.com/driftaudit/driftaudit/internal/lib/textfile"
)

// newBucket opens path on a fake Cloud Storage that has the bucket "history", and fails its first requests.
func newBucket(t *testing.T, path string, failures int32) *bucket {
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "test")
	t.Setenv("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "")
	fake, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true})
	if err != nil {
		t.Fatal(err)
	}
	fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "history"})
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= failures {
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		fake.HTTPHandler().ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	opened, err := openBucket(path, server.URL)
	if err != nil {
		t.Fatal(err)
	}
	opened.lease = 400 * time.Millisecond
	return opened
}

func eachStore(t *testing.T, test func(*testing.T, Store)) {
	t.Run("folder", func(t *testing.T) { test(t, folder(filepath.Join(t.TempDir(), "new", "store"))) })
	t.Run("bucket", func(t *testing.T) { test(t, newBucket(t, "history/team/", 0)) })
}

func TestWritesNeedTheCurrentVersion(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		ctx := t.Context()
		if _, version, err := s.Read(ctx, "a.json"); version != "" || err != nil {
			t.Fatalf("reading nothing: %q, %v", version, err)
		}
		first, err := s.Write(ctx, "a.json", []byte("1"), "")
		if err != nil {
			t.Fatal(err)
		}
		second, err := s.Write(ctx, "a.json", []byte("2"), first)
		if err != nil {
			t.Fatal(err)
		}
		for _, stale := range []Version{"", first} {
			if _, err := s.Write(ctx, "a.json", []byte("lost"), stale); !errors.Is(err, ErrConflict) {
				t.Errorf("writing over version %q: %v", stale, err)
			}
		}
		if data, version, err := s.Read(ctx, "a.json"); string(data) != "2" || version != second || err != nil {
			t.Errorf("read %q, %q, %v", data, version, err)
		}
		if keys, err := s.List(ctx, "a"); !slices.Equal(keys, []string{"a.json"}) || err != nil {
			t.Errorf("listed %q, %v", keys, err)
		}
		if err := s.Delete(ctx, "a.json", second); err != nil {
			t.Fatal(err)
		}
		if keys, err := s.List(ctx, "a"); len(keys) != 0 || err != nil {
			t.Errorf("after deleting, listed %q, %v", keys, err)
		}
	})
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		const writers = 12
		var group sync.WaitGroup
		for range writers {
			group.Go(func() {
				for err := ErrConflict; errors.Is(err, ErrConflict); {
					data, version, _ := s.Read(t.Context(), "count")
					count, _ := strconv.Atoi(string(data))
					_, err = s.Write(t.Context(), "count", []byte(strconv.Itoa(count+1)), version)
				}
			})
		}
		group.Wait()
		if data, _, err := s.Read(t.Context(), "count"); string(data) != strconv.Itoa(writers) {
			t.Errorf("counted to %s, %v", data, err)
		}
	})
}

func TestLockIsHeldUntilReleased(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		unlock, err := s.Lock(t.Context(), "one")
		if err != nil {
			t.Fatal(err)
		}
		longerThanALease, cancel := context.WithTimeout(t.Context(), 600*time.Millisecond)
		defer cancel()
		if _, err := s.Lock(longerThanALease, "one"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("taking a held lock: %v", err)
		}
		unlock()
		if unlock, err = s.Lock(t.Context(), "one"); err != nil {
			t.Fatal(err)
		}
		unlock()
	})
}

func TestLeaseOfADeadProcessIsTakenOver(t *testing.T) {
	b := newBucket(t, "history", 0)
	if _, err := b.acquire(t.Context(), "one.lock"); err != nil {
		t.Fatal(err)
	}
	unlock, err := b.Lock(t.Context(), "one")
	if err != nil {
		t.Fatal(err)
	}
	unlock()
}

func TestBucketRetriesPassingFailures(t *testing.T) {
	if _, err := newBucket(t, "history", 1).Write(t.Context(), "a", []byte("1"), ""); err != nil {
		t.Error(err)
	}
}

func TestMissingBucketIsNotAnEmptyStore(t *testing.T) {
	if _, err := newBucket(t, "mistyped", 0).List(t.Context(), ""); status(err) != http.StatusNotFound {
		t.Errorf("got %v", err)
	}
}

func TestFolderRefusesAHugeObject(t *testing.T) {
	f := folder(t.TempDir())
	if err := errors.Join(os.WriteFile(f.Locate("a"), nil, 0o600), os.Truncate(f.Locate("a"), MaxObjectSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := f.Read(t.Context(), "a"); !errors.As(err, new(textfile.TooLargeError)) {
		t.Errorf("got %v", err)
	}
}

func TestTheLeftoversOfAKilledWriterAreRemoved(t *testing.T) {
	const old, fresh = ".stack.web.0123456789ab.json1234567", ".stack.web.0123456789ab.json7654321"
	dir, longAgo := tofutest.Files{old: "", fresh: ""}.Write(t), time.Now().AddDate(0, 0, -40)
	opened, err := Open(dir, "")
	if err = errors.Join(err, os.Chtimes(filepath.Join(dir, old), longAgo, longAgo)); err != nil {
		t.Fatal(err)
	}
	_, err = opened.Write(t.Context(), "a.json", []byte("{}"), "")
	if left, _ := filepath.Glob(dir + "/.stack.*[0-9]"); err != nil || len(left) != 1 || filepath.Base(left[0]) != fresh {
		t.Error(left, err)
	}
}
