package plugin

import "syscall"

// dieWithParent holds even where the parent is killed.
func dieWithParent() (*syscall.SysProcAttr, error) {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}, nil
}
