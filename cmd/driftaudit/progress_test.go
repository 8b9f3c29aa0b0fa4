package main

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressInALog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		p := startProgress(&log)
		time.Sleep(15 * time.Second)
		p.update(500, 2000)
		time.Sleep(10 * time.Second)
		p.stop()
		if want := "driftaudit: reading (10s)\ndriftaudit: checked 500 of 2000 resources (20s)\n"; log.String() != want {
			t.Errorf("got %q", &log)
		}
	})
}
