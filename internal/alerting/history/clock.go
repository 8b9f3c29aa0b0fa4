package history

import (
	"time"
)

// maxSkew is how far a record's time may be ahead of ours before that is taken for a clock that was wrong.
const maxSkew = 24 * time.Hour

// advance keeps events in order of time, whatever the clocks of the machines that raised them.
func (r *Record) advance(now time.Time) {
	if r.Observed.Sub(now) > maxSkew {
		r.turnBack(now)
	}
	if r.Observed = r.Observed.Add(time.Nanosecond); now.After(r.Observed) {
		r.Observed = now
	}
}

// turnBack moves every time that is still to come into the past, in the same order.
func (r *Record) turnBack(now time.Time) {
	ahead := r.Observed.Sub(now)
	mend := func(times ...*time.Time) {
		for _, t := range times {
			if t.After(now) {
				*t = t.Add(-ahead)
			}
		}
	}
	mend(&r.Observed, &r.Retired, &r.LastComplete, &r.Forgotten)
	for id, open := range r.Open {
		mend(&open.Since, &open.Seen)
		for i := range open.Steps {
			mend(&open.Steps[i].Time)
		}
		r.Open[id] = open
	}
	for i := range r.Closed {
		mend(&r.Closed[i].Time)
	}
	for _, ledger := range r.Ledgers {
		mend(&ledger.Configured)
		for i := range ledger.Owed {
			mend(&ledger.Owed[i].Time, &ledger.Owed[i].Since)
		}
		for id, since := range ledger.Pending {
			mend(&since)
			ledger.Pending[id] = since
		}
		for id, lingering := range ledger.Lingering {
			mend(&lingering.Time)
			ledger.Lingering[id] = lingering
		}
		for id, told := range ledger.Told {
			if told.Time.After(now) { // when it was really told is not known, so a reminder is due
				told.Time = now.AddDate(-1, 0, 0)
				ledger.Told[id] = told
			}
		}
	}
}
