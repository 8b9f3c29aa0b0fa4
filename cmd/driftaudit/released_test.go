package main

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"

	"github.com/driftaudit/driftaudit/internal/dev/audittest"
)

var releasedProgram = flag.String("released-program", "", "write the stores in testdata/stores/9aa6504 anew, with this build of that release")

const releasedConfig = appStack + "\nalerts: [{name: ops, webhook: '${HOOK}', remind: never}]"

// addScene makes a scene the stack app, and its cloud the estate's.
func (e *estate) addScene(s *audittest.Scene) {
	e.write("app/terraform.tfstate", string(s.State))
	e.write("app/plan.json", string(s.Plan))
	for _, path := range s.Cloud.Paths() {
		e.cloud.Put(path, s.Cloud.Get(path))
	}
}

// inheritStore gives the estate the store that the release wrote for it, in one job with these arguments.
func (e *estate) inheritStore(name string, args ...string) {
	e.configure(releasedConfig)
	sample, store := filepath.Join("testdata/stores/9aa6504", name), filepath.Join(e.dir, ".driftaudit")
	if *releasedProgram == "" {
		e.must(os.CopyFS(store, os.DirFS(sample)))
		return
	}
	current := e.program
	e.program = *releasedProgram
	_ = e.startJob(args...).Wait()
	e.program = current
	e.hook.take()
	locks, _ := filepath.Glob(filepath.Join(store, ".*.lock"))
	for _, unwanted := range append(locks, sample) {
		e.must(os.RemoveAll(unwanted))
	}
	e.must(os.CopyFS(sample, os.DirFS(store)))
}

func releasedAlertsStayOpenOnceAbsorbed(e *estate) {
	s := audittest.Case(e, "estate-changed-by-hand")
	e.addScene(s)
	e.inheritStore("drift")
	s.EditState("google_compute_firewall.web", "source_ranges.-1", `"0.0.0.0/0"`)
	s.EditState("google_compute_instance.app", "metadata.db-password", `"canary-changed"`)
	e.addScene(s)
	// The release did not weigh what reaches the VM, which has two findings.
	if findings := e.job(0, "app drift firing worse, app drift firing worse, app drift resolved absorbed").report().Findings; len(findings) != 6 || findings[0].Basis != "absorbed" {
		e.Errorf("got %+v", findings)
	}
	e.job(0, "")
}

func releasedIntentStillCounts(e *estate) {
	e.addScene(audittest.Case(e, "vm-account-dropped"))
	e.inheritStore("mismatch", "--plan=app/plan.json")
	e.job(2, "", "--fail-on=high")
	e.addScene(audittest.Case(e, "vm-account-kept"))
	e.job(0, "app apply_mismatch resolved cleared")
}

func releasedAlertsThatWereOwedAreSent(e *estate) {
	s := audittest.Case(e, "firewall-range-lingers")
	e.addScene(s)
	e.hook.override(http.NotFound)
	e.inheritStore("owed")
	e.hook.override(nil)
	e.job(0, "app drift firing new")
	e.job(0, "")
}

func releasedPositionsBecomeKeys(e *estate) {
	s := audittest.TwoDisks(e)
	e.addScene(s)
	e.inheritStore("disks", "--plan=app/plan.json", "--changed-only")
	e.job(2, "", "--fail-on=medium")
	s.SwapDisks()
	e.addScene(s)
	e.job(2, "", "--fail-on=medium")
	s.EditLive("instances/app", "disks.1.mode", `"READ_ONLY"`)
	s.EditState("google_compute_instance.app", "attached_disk.1.mode", `"READ_ONLY"`)
	e.addScene(s)
	e.job(0, "app apply_mismatch resolved cleared", "--fail-on=low")
}
