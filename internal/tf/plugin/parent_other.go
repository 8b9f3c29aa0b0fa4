//go:build !linux

package plugin

import (
	"errors"
	"syscall"
)

func dieWithParent() (*syscall.SysProcAttr, error) {
	return nil, errors.New("only on Linux can a provider's calls be routed through driftaudit, which keeps them read-only; run it in a container")
}
