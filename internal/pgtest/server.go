package pgtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

var errUnavailable = errors.New("cannot start a PostgreSQL server: initdb and pg_ctl are not installed (most tests can use $HISTSTORE_TEST_POSTGRES instead)")

// Server is a throwaway server on loopback.
type Server struct {
	// URL names its one database, with a password. It holds across restarts.
	URL string

	bin, dir string
	port     int
	process  *syscall.SysProcAttr
	watchdog *exec.Cmd
	// watchdogInput is closed to make the watchdog remove the server.
	watchdogInput io.Closer
}

// NewServer starts a server for t alone, which ends with t.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s, err := newServer()
	require(t, err)
	t.Cleanup(s.remove)
	return s
}

// Stop ends the server at once, as a crash would.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	require(t, s.run("pg_ctl", "stop", "-D", "data", "-m", "immediate"))
}

// Start starts a stopped server, and waits until it has recovered.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	require(t, s.start())
}

// Restart is [Server.Stop], then [Server.Start].
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Start(t)
}

func newServer() (s *Server, err error) {
	s = &Server{}
	s.bin, err = findPrograms()
	if err != nil {
		return nil, err
	}
	// Not under t.TempDir, which another user cannot enter.
	s.dir, err = os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	if err := s.create(); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func findPrograms() (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	for _, name := range append([]string{"initdb"}, debian...) {
		if initdb, err := exec.LookPath(name); err == nil {
			if _, err := exec.LookPath(filepath.Join(filepath.Dir(initdb), "pg_ctl")); err == nil {
				return filepath.Dir(initdb), nil
			}
		}
	}
	return "", errUnavailable
}

func (s *Server) create() (err error) {
	password := rand.Text()
	file := filepath.Join(s.dir, "password")
	if err := os.WriteFile(file, []byte(password), 0o600); err != nil {
		return err
	}
	s.process, err = unprivileged(s.dir, file)
	if err != nil {
		return err
	}
	if err := s.watch(); err != nil {
		return err
	}
	err = s.run("initdb", "-D", "data", "-U", "histstore", "--pwfile", file, "-A", "password", "-E", "UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	s.port, err = freePort()
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("postgres://histstore:%s@127.0.0.1:%d/postgres?sslmode=disable", password, s.port)
	return s.start()
}

// watch starts a shell that removes the server once its input closes. That
// happens however the test binary ends: by a panic, a timeout or SIGKILL. The
// second try catches a server that was only just starting.
func (s *Server) watch() (err error) {
	const script = `read -r _; stop() { "$1/pg_ctl" stop -D data -m immediate; }; stop "$1" || { sleep 0.3; stop "$1"; }; rm -rf "$2"`
	cmd := s.command("/bin/sh", "-c", script, "pgtest", s.bin, s.dir)
	s.watchdogInput, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.watchdog = cmd
	return nil
}

func (s *Server) remove() {
	if s.watchdog != nil {
		_ = s.watchdogInput.Close()
		_ = s.watchdog.Wait()
	}
	_ = os.RemoveAll(s.dir)
}

func (s *Server) start() error {
	settings := fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=200", s.port)
	if err := s.run("pg_ctl", "start", "-D", "data", "-w", "-l", "log", "-o", settings); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = s.process
	return cmd
}

func (s *Server) run(program string, args ...string) error {
	if out, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func freePort() (int, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}
