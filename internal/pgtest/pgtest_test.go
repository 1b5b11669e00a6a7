package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestEachURLIsEmpty(t *testing.T) {
	for range 2 {
		Exec(t, URL(t), "CREATE TABLE only_once ()")
	}
}

func TestServerEndsWithAKilledTest(t *testing.T) {
	if os.Getenv("PGTEST_CHILD") != "" {
		s := NewServer(t)
		fmt.Println(s.port, s.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	_, err := findPrograms()
	require(t, err)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "PGTEST_CHILD=1")
	_, err = child.StdinPipe()
	require(t, err)
	out, err := child.StdoutPipe()
	require(t, err)
	require(t, child.Start())
	var port, dir string
	_, err = fmt.Fscanln(bufio.NewReader(out), &port, &dir)
	require(t, err)
	listening := func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	}
	if !listening() {
		t.Error("the server did not start")
	}

	require(t, child.Process.Kill())
	_ = child.Wait()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if listening() {
		t.Error("the server outlived its test")
	}
}
