package main

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/histstore/histstore/provider"
)

// onTerminal returns what print would show on a terminal.
func onTerminal(color bool, print func(*app)) string {
	var screen strings.Builder
	print(&app{console: &console{out: bufio.NewWriter(&screen), terminal: true, color: color}})
	return screen.String()
}

func TestJSONOnTerminalEscapesControls(t *testing.T) {
	got := onTerminal(false, func(a *app) { a.printBody([]byte("{\"a\":\"é<\u009b2J\u202e\x7f\"}")) })
	if want := `{"a":"é<\u009b2J\u202e\u007f"}` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChart(t *testing.T) {
	draw := func(a *app) {
		c := newChart("TOOL", "CALLS")
		c.add(24, "天気", 24)
		c.add(1, "b\x1b", 1)
		c.add(0, "c", 0)
		a.printChart(c)
	}
	want := "\nTOOL   CALLS\n天気      24  " + strings.Repeat("■", 24) + "\nb\\x1b      1  ■\nc          0\n"
	if got := onTerminal(false, draw); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := onTerminal(true, draw); !strings.Contains(got, "\x1b[36m■\x1b[0m\n") {
		t.Errorf("no coloured bar in %q", got)
	}
}

func TestEveryCommandIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range (&app{console: &console{}}).root().Commands() {
		if cmd.GroupID == "" {
			continue
		}
		if !strings.Contains(cmd.Example, "histctl "+cmd.Name()) {
			t.Errorf("%s has no example", cmd.Name())
		}
		_, section, found := strings.Cut(string(manual), "\n### "+cmd.Name()+"\n")
		section, _, _ = strings.Cut(section, "\n##")
		if !found {
			t.Errorf("docs/cli.md has no section on %s", cmd.Name())
		}
		cmd.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
			if cmd.Name() != "convert" && !strings.Contains(section, "--"+f.Name) { // convert refers to export
				t.Errorf("docs/cli.md lacks %s --%s", cmd.Name(), f.Name)
			}
		})
	}
}

func TestTableLinesUpWideText(t *testing.T) {
	// Each is drawn in two columns.
	for _, text := range []string{"天", "한", "👍", "👍🏽", "👩‍👩‍👧", "🇳🇴", "❤️", "e\u0301e", "a\u200db", "\u1112\u1161\u11ab", "§±"} {
		got := onTerminal(false, func(a *app) {
			table := newTable("A", "B")
			table.add(text, "x")
			table.add("1234", "y")
			a.printTable(table)
		})
		if want := "A     B\n" + text + "    x\n1234  y\n"; got != want {
			t.Errorf("%+q: got\n%swant\n%s", text, got, want)
		}
	}
}

func TestHelpListsEveryFormat(t *testing.T) {
	root := (&app{console: &console{}}).root()
	for _, name := range []string{"import", "export", "convert", "migrate", "lint"} {
		cmd, _, err := root.Find([]string{name})
		if err != nil {
			t.Fatal(err)
		}
		_, paragraph, _ := strings.Cut(cmd.Long, "\nFormats: ")
		listed := strings.FieldsFunc(paragraph, func(r rune) bool { return strings.ContainsRune(",. \n", r) })
		for _, format := range provider.Formats() {
			if !slices.Contains(listed, string(format)) {
				t.Errorf("the help of %s lacks %s", name, format)
			}
		}
	}
}
