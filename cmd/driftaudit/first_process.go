package main

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// signalExitBase is what shells add to the number of the signal that ended a process.
const signalExitBase = 128

// runAsChild runs this program again, passes signals on to it, and returns its exit code.
// It is for a container's first process, which Linux does not let abort: a crash there would exit 2.
func runAsChild() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	child := &exec.Cmd{Path: self, Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if err := child.Start(); err != nil {
		signal.Stop(signals)
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received)
		}
	}()
	_ = child.Wait()
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalExitBase + int(status.Signal()), nil
	}
	return child.ProcessState.ExitCode(), nil
}
