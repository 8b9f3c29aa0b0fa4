package main

import (
	"bufio"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// startAsFirstProcess starts one of TestMain's programs as process 1, as a container would.
func startAsFirstProcess(t *testing.T, program string, args ...string) (*exec.Cmd, *bufio.Reader) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Skipf("namespaces are not available: %v", err)
	}
	return cmd, bufio.NewReader(stdout)
}

func TestFirstProcess(t *testing.T) {
	expect := func(cmd *exec.Cmd, want int) {
		t.Helper()
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%v: %v, want exit code %d", cmd.Args, cmd.ProcessState, want)
		}
	}
	crashing, _ := startAsFirstProcess(t, "driftaudit-panic", "audit", "--endpoint", "http://127.0.0.1:1", "--state", "-")
	expect(crashing, 134)

	misused, _ := startAsFirstProcess(t, "driftaudit", "audit")
	expect(misused, 1)

	serving, stdout := startAsFirstProcess(t, "driftaudit", "demo", "--serve")
	if _, err := stdout.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	if err := serving.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	expect(serving, 0)
}
