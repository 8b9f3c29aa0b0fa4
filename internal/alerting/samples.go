package alerting

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/alerting/store"
)

// samplesObject is the status page's chart. Nothing rests on it, so one that cannot be read is started afresh.
type samplesObject struct {
	Version int              `json:"version"`
	Samples []history.Sample `json:"samples"`
}

func (s *Service) samplesKey() string { return fmt.Sprintf("chart.%d.json", s.options.Shard.Index) }

// Samples returns what KeepSamples last stored for this shard.
func (s *Service) Samples(ctx context.Context) []history.Sample {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var stored samplesObject
	if data, _, err := s.archive.Store.Read(ctx, s.samplesKey()); err != nil || json.Unmarshal(data, &stored) != nil {
		return nil
	}
	return slices.DeleteFunc(stored.Samples, func(sample history.Sample) bool { return sample.Time.After(time.Now()) })
}

// KeepSamples replaces them, unless another daemon has just done so.
func (s *Service) KeepSamples(ctx context.Context, samples []history.Sample) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	data, err := json.Marshal(samplesObject{1, samples})
	_, version, readErr := s.archive.Store.Read(ctx, s.samplesKey())
	if err = cmp.Or(err, readErr); err == nil {
		_, err = s.archive.Store.Write(ctx, s.samplesKey(), data, version)
	}
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}
