//go:build amd64 || arm64

package systemtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file stops a child process at its writes and syncs, by seccomp's user notification.
// That needs Linux 5.5 and no privileges. See seccomp_unotify(2).

var errCannotIntercept = errors.New("this system cannot intercept system calls")

// A call is a system call that waits for its answer. It is the kernel's struct seccomp_notif.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// An answer is the kernel's struct seccomp_notif_resp.
type answer struct {
	id    uint64
	_     int64
	errno int32 // negative
	flags uint32
}

// letThrough has the kernel make the call.
var letThrough = answer{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

// path names the file that the call is about.
func (c *call) path() string { return fmt.Sprintf("/proc/%d/fd/%d", c.thread, c.args[0]) }

// data returns the bytes that a write is about to write.
func (c *call) data() ([]byte, error) {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", c.thread))
	if err != nil {
		return nil, err
	}
	data := make([]byte, c.args[2])
	_, err = memory.ReadAt(data, int64(c.args[1]))
	return data, errors.Join(err, memory.Close())
}

// filter stops pwrite, fsync, fdatasync, and a write to standard output.
func filter() []unix.SockFilter {
	const numberOffset, firstArgOffset = 0, 16
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(value uint32, ifEqual, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: ifEqual, Jf: ifNot}
	}
	return []unix.SockFilter{
		load(numberOffset),
		skip(unix.SYS_PWRITE64, 5, 0),
		skip(unix.SYS_FSYNC, 4, 0),
		skip(unix.SYS_FDATASYNC, 3, 0),
		skip(unix.SYS_WRITE, 0, 3),
		load(firstArgOffset),
		skip(uint32(unix.Stdout), 0, 1),
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
}

// A listener is the file descriptor at which stopped calls arrive.
type listener int

// startIntercepted starts cmd under the filter. The caller must close the listener.
func startIntercepted(cmd *exec.Cmd) (l listener, err error) {
	cmd.Env = append(cmd.Env, "GODEBUG=asyncpreemptoff=1") // a signal would make a stopped call arrive twice
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The child inherits the filter from this thread, which ends with the goroutine.
		runtime.LockOSThread()
		l, err = filterThisThread()
		if err != nil {
			err = fmt.Errorf("%w: %w", errCannotIntercept, err)
			return
		}
		if err = cmd.Start(); err != nil {
			err = errors.Join(err, l.close())
		}
	}()
	<-done
	return l, err
}

func filterThisThread() (listener, error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	code := filter()
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return listener(fd), nil
}

// next waits a moment for a call, and returns nil if none comes.
func (l listener) next() (*call, error) {
	const milliseconds = 10
	ready := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}}
	if _, err := unix.Poll(ready, milliseconds); err != nil && !errors.Is(err, unix.EINTR) {
		return nil, err
	}
	if ready[0].Revents&unix.POLLIN == 0 {
		return nil, nil
	}
	c := new(call)
	return c, l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c))
}

func (l listener) answer(c *call, a answer) error {
	a.id = c.id
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a))
}

func (l listener) ioctl(request uintptr, arg unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(arg)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

func (l listener) close() error { return unix.Close(int(l)) }
