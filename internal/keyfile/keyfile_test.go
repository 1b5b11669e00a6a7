package keyfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type key [32]byte

var (
	one = "01" + strings.Repeat("00", 31)
	two = "AB" + strings.Repeat("00", 31)
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "chat.key")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func inUTF16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

func TestReadAsPeopleSaveIt(t *testing.T) {
	text := "# keys\n" + one + "\n\n  " + two + "\tann \n" + one + ` "José Li"`
	want := File[key]{"": {{1}}, "ann": {{0xAB}}, "José Li": {{1}}}
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	for _, text := range []string{text, text + "\n", "\ufeff" + crlf, inUTF16(crlf), strings.ReplaceAll(text, "\n", "\r")} {
		if got, err := Read[key](saved(t, text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Read(%q) = %v, %v", text, got, err)
		}
	}
	if got := want.For("ann"); !reflect.DeepEqual(got, []key{{0xAB}, {1}}) {
		t.Errorf("the keys of ann are %v", got)
	}
	if got := want.For("bo"); !reflect.DeepEqual(got, []key{{1}}) {
		t.Errorf("the keys of bo are %v", got)
	}
}

func TestErrorsNameThePlaceAndNoKey(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "no key for the database",
		one + " ann":             "no key for the database",
		one + "\n" + two[:62]:    "line 2: it does not begin with a key",
		"hunter2":                "line 1: it does not begin with a key",
		one + " # the main key":  "line 1: more follows the key",
		one + " " + two + " ann": "line 1: more follows the key",
		one + ` "ann`:            "line 1: the owner in double quotes",
		one + " \"Jos\xe9\"":     "line 1: it is not UTF-8",
	} {
		path := saved(t, text)
		_, err := Read[key](path)
		if err == nil || !strings.Contains(err.Error(), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("Read(%q) = %v, want %s", text, err, want)
		} else if strings.Contains(err.Error(), "00000000") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v quotes the file", err)
		}
	}
}

func TestNoKeyIsEverOverwritten(t *testing.T) {
	path := saved(t, one)
	owner := ` "odd" #owner`
	if err := Add(path, key{2}, owner); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{Create(path, key{3}), Add(path, key{3}, owner), Add(saved(t, inUTF16(one)), key{3}, "ann")} {
		if err == nil {
			t.Error("a key was written")
		}
	}
	if got, err := Read[key](path); err != nil || !reflect.DeepEqual(got, File[key]{"": {{1}}, owner: {{2}}}) {
		t.Errorf("Read = %v, %v", got, err)
	}
}
