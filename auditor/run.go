package auditor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/driftaudit/driftaudit/internal/tf"
)

const (
	// maxRaces is how often a stack is audited again because its state changed meanwhile.
	maxRaces         = 2
	firstSettlePause = 500 * time.Millisecond
	longestPause     = 10 * time.Second
)

// Run audits the stacks. It returns an error only for bad options or a cancelled context:
// whatever cannot be read, by the context's deadline or at all, is in Report.Unchecked.
func Run(ctx context.Context, options Options) (*Report, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	settled := time.Now().Add(options.Settle)
	stacks := loadStacks(ctx, &options)
	result := steadyPass(ctx, &options, stacks)
	for pause := firstSettlePause; result.unsettled() && time.Now().Before(settled); pause = min(2*pause, longestPause) {
		select {
		case <-time.After(min(pause, time.Until(settled))):
		case <-ctx.Done():
		}
		stacks = copies(stacks)
		again := steadyPass(ctx, &options, stacks)
		if ctx.Err() != nil {
			break // the last whole pass stands
		}
		result = again
	}
	result.attribute(ctx)
	result.dropRaced()
	result.credit()
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	return result.report(), nil
}

// steadyPass audits until no finding rests on a state that changed while the cloud was read.
func steadyPass(ctx context.Context, options *Options, stacks []*stack) *pass {
	answers := sessions{}
	defer func() { answers.close() }()
	for races := 0; ; races++ {
		answers.close()
		answers = sessions{}
		p := newPass(options, stacks, answers)
		p.run(ctx)
		if ctx.Err() != nil {
			return p
		}
		changed, failed := reloadStacks(ctx, p.stacksBehindFindings())
		if len(changed) > 0 && races < maxRaces {
			continue
		}
		for _, s := range changed {
			s.failure = errors.New("its state kept changing while the cloud was read; an apply is probably running")
		}
		if len(changed) > 0 || failed {
			p = newPass(options, stacks, p.sessions) // the answers still hold for the other stacks
			p.run(ctx)
		}
		return p
	}
}

func (o *Options) validate() error {
	if o.ViolationSeverity != "" && o.ViolationSeverity.Rank() < 0 {
		return fmt.Errorf("%q is not a severity", o.ViolationSeverity)
	}
	names := map[string]bool{}
	for _, s := range o.Stacks {
		switch {
		case s.Name == "" || s.Load == nil:
			return errors.New("every stack needs a name and a Load function")
		case names[s.Name]:
			return fmt.Errorf("two stacks are named %q", s.Name)
		case s.Cloud == nil || tf.Open(s.Cloud.Sealed) == nil:
			return fmt.Errorf("stack %q needs a Cloud from gcp.New", s.Name)
		}
		names[s.Name] = true
	}
	return nil
}
