//go:build !unix

package pgtest

import "syscall"

// Without a shell for the watchdog, a server could outlive its tests.
func unprivileged(...string) (*syscall.SysProcAttr, error) { return nil, errUnavailable }
