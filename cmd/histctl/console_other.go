//go:build !windows

package main

import (
	"errors"
	"os"
	"syscall"
)

func closedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

func enableEscapes(*os.File) bool { return true }
