package auditor

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/driftaudit/driftaudit/internal/contract"
)

// maxRounds bounds how long a chain of reads may be, each named by the answer to the one before.
const maxRounds = 8

// sessions holds the answers for each set of credentials.
type sessions map[*contract.Provider]contract.Session

func (s sessions) fetch(ctx context.Context) {
	var all sync.WaitGroup
	for _, session := range s {
		all.Go(func() { session.Fetch(ctx) })
	}
	all.Wait()
}

// pass is one reading of the cloud, and the verdicts on it.
type pass struct {
	*Options
	stacks   []*stack
	sessions sessions
	accepted map[string]*Acceptance // by finding id

	items       []*item
	unsupported map[string]int
	index       index

	managed         map[string]bool // the keys of all that states hold, once unmanaged resources were looked for
	across          []*finding
	acrossUnchecked []string
	warnings        []string

	progressMu sync.Mutex
	done       int
}

func newPass(options *Options, stacks []*stack, answers sessions) *pass {
	for _, s := range stacks {
		if answers[s.provider] == nil {
			answers[s.provider] = s.provider.Open()
		}
	}
	accepted := map[string]*Acceptance{}
	for i := range options.Accepted {
		accepted[options.Accepted[i].Finding.ID] = &options.Accepted[i]
	}
	return &pass{Options: options, stacks: stacks, sessions: answers, accepted: accepted, unsupported: map[string]int{}}
}

func (p *pass) run(ctx context.Context) {
	for _, s := range p.stacks {
		if s.failure == nil {
			p.collect(s)
		}
	}
	p.untilAnswered(ctx, p.items, p.identify)
	p.buildIndex()
	selected := slices.DeleteFunc(slices.Clone(p.items), func(it *item) bool { return !it.selected || it.failure != nil })

	p.findUnmanaged() // only to note its lists, which then serve the resources too
	p.progress(0, len(selected))
	p.sessions.fetch(ctx)
	p.untilAnswered(ctx, selected, func(it *item) error {
		err := p.judge(it)
		if !errors.Is(err, contract.ErrPending) {
			p.progress(1, len(selected))
		}
		return err
	})

	p.findUnmanaged()
	p.findRivals()
	p.weighEffects(ctx)
}

// untilAnswered does work on each item, and again after fetching for those that lacked an answer.
func (p *pass) untilAnswered(ctx context.Context, items []*item, work func(*item) error) {
	for round := 1; ; round++ {
		var next atomic.Int64
		var workers sync.WaitGroup
		for range runtime.GOMAXPROCS(0) {
			workers.Go(func() {
				for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
					items[i].failure = safely(items[i], work)
				}
			})
		}
		workers.Wait()
		items = slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !errors.Is(it.failure, contract.ErrPending) })
		if len(items) == 0 || round == maxRounds {
			return
		}
		p.sessions.fetch(ctx)
	}
}

func safely(it *item, work func(*item) error) (err error) {
	defer recoverInto(&err)
	return work(it)
}

func (p *pass) progress(more, total int) {
	if p.Progress == nil {
		return
	}
	p.progressMu.Lock()
	defer p.progressMu.Unlock()
	p.done += more
	p.Progress(p.done, total)
}

func (p *pass) findings() []*finding {
	var all []*finding
	for _, it := range p.items {
		all = append(all, it.findings...)
	}
	return append(all, p.across...)
}

// unsettled reports a finding that time alone might clear.
func (p *pass) unsettled() bool {
	return slices.ContainsFunc(p.findings(), func(f *finding) bool {
		return f.Severity != Info && f.isDifference() && !p.excuses(&f.Finding)
	})
}

// stacksBehindFindings returns the stacks whose state, had it changed, could explain a finding.
func (p *pass) stacksBehindFindings() []*stack {
	behind, all := map[string]bool{}, false
	for _, f := range p.findings() {
		if f.Severity != Info {
			behind[f.Stack], all = true, all || f.AcrossStacks
		}
	}
	return slices.DeleteFunc(slices.Clone(p.stacks), func(s *stack) bool { return s.failure != nil || !all && !behind[s.Name] })
}
