package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/keyfile"
	"github.com/histstore/histstore/internal/pgtest"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/encrypted"
)

func TestMain(m *testing.M) {
	// Or each of the many processes would idle for a second under -race.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	testscript.Main(m, map[string]func(){"histctl": main})
}

// The scripts in testdata/any hold for both back ends.
func TestFile(t *testing.T) {
	runScripts(t, "any", func(*testscript.Env) {})
	runScripts(t, "file", func(*testscript.Env) {})
}

func TestPostgres(t *testing.T) {
	runScripts(t, "any", emptySchemaIn("HISTCTL_DB"))
	runScripts(t, "postgres", emptySchemaIn("PG"))
}

func emptySchemaIn(variable string) func(*testscript.Env) {
	return func(env *testscript.Env) { env.Setenv(variable, pgtest.URL(env.T().(testing.TB))) }
}

// They hold with a key too, except those that begin with a plain database or change stored bytes.
func TestEncrypted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat.key")
	if err := keyfile.Create(path, encrypted.NewKey()); err != nil {
		t.Fatal(err)
	}
	runScripts(t, "any", func(env *testscript.Env) {
		if slices.Contains([]string{"keys", "newer", "replay", "upgrade"}, filepath.Base(env.T().(testing.TB).Name())) {
			env.T().Skip("it needs a plain database")
		}
		env.Setenv("HISTCTL_KEY_FILE", path)
	})
}

func runScripts(t *testing.T, dir string, setup func(*testscript.Env)) {
	data, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", dir),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATA", data)
			env.Setenv("TRIP", filepath.Join(data, "trip.openai-chat.json"))
			env.Setenv("GORACE", os.Getenv("GORACE"))
			setup(env)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "refuses": refuses, "capture": capture, "resave": resave,
			"generate": generate, "tamper": tamper, "replace": replace, "plant": plant,
		},
	})
}

// exits STATUS ARGS... runs histctl, and wants that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec("histctl", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
		err = nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// refuses STATUS PATTERN ARGS... is exits, and wants no output but one line that matches.
func refuses(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{args[0]}, args[2:]...))
	stderr := ts.ReadFile("stderr")
	oneLine := ts.ReadFile("stdout") == "" && strings.Count(stderr, "\n") == 1
	if !oneLine || !regexp.MustCompile(args[1]).MatchString(stderr) {
		ts.Fatalf("want nothing but one line on stderr that matches %s", args[1])
	}
}

// capture VARIABLE FILE PATTERN sets a variable to the pattern's first group.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match for %s in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

func write(ts *testscript.TestScript, name string, data []byte) {
	ts.Check(os.WriteFile(ts.MkAbs(name), data, 0o600))
}

// resave HOW FROM TO saves a file another way.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[1])
	var out bytes.Buffer
	switch args[0] {
	case "bom":
		out.WriteString("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
	case "utf16":
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		ts.Check(err)
		out.WriteString(wide)
	case "gzip":
		z := gzip.NewWriter(&out)
		_, err := z.Write([]byte(text))
		ts.Check(errors.Join(err, z.Close()))
	case "zip":
		z := zip.NewWriter(&out)
		entry, err := z.Create("conversations.json")
		ts.Check(err)
		_, err = entry.Write([]byte(text))
		ts.Check(errors.Join(err, z.Close()))
	case "frames":
		for line := range strings.Lines(text) {
			event, payload, _ := strings.Cut(strings.TrimSpace(line), " ")
			out.Write(bedrockFrame(event, payload))
		}
	default:
		ts.Fatalf("unknown way to save: %s", args[0])
	}
	write(ts, args[2], out.Bytes())
}

func bedrockFrame(event, payload string) []byte {
	const stringType, lengthsAndChecksums = 7, 16
	be := binary.BigEndian
	var headers []byte
	for _, h := range []struct{ name, value string }{{":event-type", event}, {":message-type", "event"}} {
		headers = append(headers, byte(len(h.name)))
		headers = append(headers, h.name...)
		headers = append(headers, stringType)
		headers = be.AppendUint16(headers, uint16(len(h.value)))
		headers = append(headers, h.value...)
	}
	frame := be.AppendUint32(nil, uint32(lengthsAndChecksums+len(headers)+len(payload)))
	frame = be.AppendUint32(frame, uint32(len(headers)))
	frame = be.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(frame, headers...)
	frame = append(frame, payload...)
	return be.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}

// generate FILE BEFORE N REPEATED AFTER writes a large file. In REPEATED, @ is the count and | a line feed.
func generate(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[2])
	ts.Check(err)
	out := bytes.NewBufferString(args[1])
	unit := strings.ReplaceAll(args[3], "|", "\n")
	for i := range n {
		out.WriteString(strings.ReplaceAll(unit, "@", strconv.Itoa(i)))
	}
	write(ts, args[0], append(out.Bytes(), args[4]...))
}

// replace FILE OLD NEW changes bytes behind the store's back.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	data := ts.ReadFile(args[0])
	if !strings.Contains(data, args[1]) {
		ts.Fatalf("%s does not hold %s", args[0], args[1])
	}
	write(ts, args[0], []byte(strings.ReplaceAll(data, args[1], args[2])))
}

// tamper ID SEQ gives a stored turn another key, under a valid checksum.
func tamper(ts *testscript.TestScript, _ bool, args []string) {
	seq, err := strconv.Atoi(args[1])
	ts.Check(err)
	ctx := context.Background()
	key := record.TurnKey(args[0], seq)
	s, err := database.Location(cmp.Or(ts.Getenv("HISTCTL_DB"), ts.MkAbs("history.db"))).Open(ctx, database.Write)
	ts.Check(err)
	err = s.Update(ctx, args[0], func(r store.Reader) ([]store.Entry, error) {
		data, err := r.Get(key)
		if err != nil {
			return nil, err
		}
		turn, err := record.DecodeTurn(seq, data)
		if err != nil {
			return nil, err
		}
		turn.Key = "altered"
		body, err := record.EncodeBody(&turn.Turn, nil)
		return []store.Entry{{Key: key, Value: record.EncodeTurn(&turn.Turn, &turn.Link, body)}}, err
	})
	ts.Check(errors.Join(err, s.Close()))
}
