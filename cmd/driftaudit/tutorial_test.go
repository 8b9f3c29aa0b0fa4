package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/dev/tofutest"
)

var update = flag.Bool("update", false, "rewrite the output in the tutorial")

const tutorialFile = "../../docs/tutorial.md"

var fencedBlock = regexp.MustCompile("(?s)```(console|hcl main.tf)\n(.*?)```")

// theTutorialIsTrue runs each command, and holds the page to what driftaudit prints.
func theTutorialIsTrue(e *estate) {
	e.cloud.AllowWrites()
	tofu := tofutest.Google(e, e.google.URL, nil)
	e.cloud.Put("compute/v1/projects/acme-prod/global/networks/default", []byte(`{"name": "default"}`))
	e.cloud.Delete("compute/v1/projects/acme-prod/global/firewalls/web")
	e.dir, tofu.Env = tofu.Dir, append(tofu.Env, "SLACK_WEBHOOK_URL="+e.hook.url)
	prelude := fmt.Sprintf(`terraform() { TF_CLI_ARGS_init=-plugin-dir=%[3]q tofu "$@" >/dev/null; }
		driftaudit() { case $1 in init|alert) %[1]q "$@";; serve) exec %[1]q "$@" --endpoint=%[2]s;; *) %[1]q "$@" --endpoint=%[2]s || [ $? = 2 ];; esac; }
	`, e.program, e.google.URL, tofutest.Plugins(e))
	run := func(line string) string {
		command := exec.CommandContext(e.Context(), "sh", "-c", prelude+line)
		command.Dir, command.Env = tofu.Dir, tofu.Env
		_, noGcloud := exec.LookPath("gcloud")
		switch {
		case strings.HasPrefix(line, "gcloud") && noGcloud != nil:
			const rule = "compute/v1/projects/acme-prod/global/firewalls/ssh"
			_, source, _ := strings.Cut(line, "--source-ranges=")
			e.cloud.Put(rule, []byte(strings.NewReplacer(intendedRange, source, world, source).Replace(string(e.cloud.Get(rule)))))
			return ""
		case strings.HasPrefix(line, "driftaudit serve"):
			tofutest.Files{"driftaudit.yaml": tofutest.Read(e, e.dir, "driftaudit.yaml") + "listen: 127.0.0.1:0\n"}.WriteIn(e, e.dir)
			e.must(command.Start())
			e.await("Slack to hear of it", func() bool { return strings.Contains(e.hook.lastBody(), world) })
			e.must(errors.Join(command.Process.Signal(syscall.SIGTERM), command.Wait()))
			return ""
		}
		var complaints bytes.Buffer
		command.Stderr = &complaints
		printed, err := command.Output()
		if err != nil {
			e.Fatalf("%s: %v\n%s%s", line, err, printed, &complaints)
		}
		return string(printed)
	}

	page := tofutest.Read(e, tutorialFile)
	rewritten := fencedBlock.ReplaceAllStringFunc(page, func(block string) string {
		parts := fencedBlock.FindStringSubmatch(block)
		if parts[1] != "console" {
			e.write("main.tf", parts[2])
			return block
		}
		var session strings.Builder
		for line := range strings.Lines(parts[2]) {
			if command, is := strings.CutPrefix(line, "$ "); is {
				session.WriteString(line + run(strings.TrimSpace(command)))
			}
		}
		return "```console\n" + session.String() + "```"
	})
	if *update {
		e.must(os.WriteFile(tutorialFile, []byte(rewritten), 0o600))
	} else if diff := cmp.Diff(page, rewritten); diff != "" {
		e.Errorf("the tutorial is stale (-update rewrites it):\n%s", diff)
	}
}
