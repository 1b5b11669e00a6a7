package formats

import (
	"cmp"
	"go/scanner"
	"go/token"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/lint"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

// missingParts names what a format must have and lacks.
func missingParts(f *wire.Format) []string {
	family, protocol := cmp.Or(f.Family, &wire.Family{}), cmp.Or(f.Answers.Protocol, &stream.Protocol{})
	parts := map[string]any{
		"Name": f.Name, "Endpoint.Path": f.Endpoint.Path,
		"Family.Name": family.Name, "Family.MarkHistory": family.MarkHistory, "Family.IsTool": family.IsTool,
		"Layout.History": f.Layout.History, "Layout.Model": f.Layout.Model, "Layout.Tools": f.Layout.Tools, "Layout.Limit": f.Layout.Limit,
		"Read.Entry": f.Read.Entry, "Read.Block": f.Read.Block, "Read.Tool": f.Read.Tool, "Read.Choice": f.Read.Choice,
		"Forms.UserMessage": f.Forms.UserMessage, "Forms.AssistantMessage": f.Forms.AssistantMessage, "Forms.Text": f.Forms.Text,
		"Forms.Call": f.Forms.Call, "Forms.Result": f.Forms.Result, "Forms.Media": f.Forms.Media, "Forms.Tool": f.Forms.Tool,
		"Answers.Read": f.Answers.Read, "Answers.Write": f.Answers.Write, "Answers.WriteError": f.Answers.WriteError,
		"Stops.Done": f.Answers.Stops.Done, "Stops.Calls": f.Answers.Stops.Calls, "Stops.Full": f.Answers.Stops.Full,
		"Protocol.Recognizes": protocol.Recognizes, "Protocol.IsResponse": protocol.IsResponse, "Protocol.Assemble": protocol.Assemble,
		"Protocol.Write": protocol.Write, "Protocol.ContentType": protocol.ContentType,

		"either IDs.Prefix or IDs.Scheme": (f.IDs.Prefix == "") != (f.IDs.Scheme == nil),
		"a way to ask for a stream":       f.Layout.Stream != "" || f.Layout.ModelInURL,
		"a place for the tool choice":     f.Layout.Choice != nil || f.Forms.ChooseAuto == nil,
		"lint rules":                      lint.HasRules(lint.Target{Format: f.Name, Family: family.Name}),
	}
	if f.Layout.System == "" {
		parts["Forms.SystemMessage"] = f.Forms.SystemMessage
	} else {
		parts["Forms.SystemPrompt"] = f.Forms.SystemPrompt
	}
	if f.Hooks.FitReasoning == nil {
		parts["Forms.Reasoning"] = f.Forms.Reasoning
	}
	if scheme := f.IDs.Scheme; scheme != nil {
		parts["Scheme.Append"], parts["Scheme.Matches"] = scheme.Append, scheme.Matches
	}
	maps.DeleteFunc(parts, func(_ string, part any) bool { return !reflect.ValueOf(part).IsZero() })
	return slices.Sorted(maps.Keys(parts))
}

func TestEveryFormatIsComplete(t *testing.T) {
	for _, f := range All {
		if missing := missingParts(f); len(missing) > 0 {
			t.Errorf("%s lacks %s", f.Name, strings.Join(missing, ", "))
		}
		if Find(f.Name) != f {
			t.Errorf("two formats are called %s", f.Name)
		}
	}
}

func TestAMissingPartIsNoticed(t *testing.T) {
	f := *Find("deepseek")
	f.IDs.Prefix = ""
	f.Forms.Media = nil
	if got, want := missingParts(&f), []string{"Forms.Media", "either IDs.Prefix or IDs.Scheme"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryFormatTakesItsOwnIDsAndRespelledNames(t *testing.T) {
	call := wire.CallFacts{ID: canonical.CallID("", "", "f", "key", 0), Tool: "f", Number: 3}
	for _, f := range All {
		id := f.IDs.Prefix + strings.TrimPrefix(call.ID, canonical.CallIDPrefix)
		if f.IDs.Scheme != nil {
			id = string(f.IDs.Scheme.Append(nil, call, 0))
		}
		if !f.IDs.Grammar.Legal(id) || !IsWireID(id, call) {
			t.Errorf("%s: the id %q is refused, or does not lead back to its call", f.Name, id)
		}
		if name := ident.Respell(strings.Repeat("é-", 100)); !f.IDs.Names.Legal(name) {
			t.Errorf("%s refuses the name %q", f.Name, name)
		}
	}
}

func TestEveryFormatHasAURLOfItsOwn(t *testing.T) {
	for _, f := range All {
		u := &url.URL{Host: "gateway.invalid", Path: "/prefix" + f.Endpoint.Path}
		if len(f.Endpoint.Domains) > 0 {
			u.Host = "api." + f.Endpoint.Domains[0]
		}
		got, model := AtURL(u)
		if got != f {
			t.Errorf("%s does not lead to %s: give it a path or a domain of its own", u, f.Name)
		} else if (model == "MODEL") != f.Layout.ModelInURL {
			t.Errorf("%s names the model %q", u, model)
		}
	}
}

// What is particular to a format belongs in its folder, so the code that serves them all names none.
func TestSharedCodeNamesNoFormat(t *testing.T) {
	var words []string
	for _, f := range All {
		words = append(words, `"`+f.Name+`"`, `"`+f.Family.Name+`"`)
	}
	constants, err := os.ReadFile("../../provider/format.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range regexp.MustCompile(`(\w+) +Format = `).FindAllSubmatch(constants, -1) {
		if name := string(found[1]); name != "Canonical" {
			words = append(words, name)
		}
	}
	// The first declares the public constants, and the second has one as a documented default.
	exempt := []string{"../../provider/format.go", "../../replay/steps.go"}
	for _, dir := range []string{"../../provider", "../../history", "../../replay", "../wire", "../stream", "../pairing"} {
		files, _ := filepath.Glob(dir + "/*.go")
		if len(files) == 0 {
			t.Errorf("no files in %s", dir)
		}
		for _, name := range files {
			if strings.HasSuffix(name, "_test.go") || slices.Contains(exempt, name) {
				continue
			}
			for _, word := range tokensOf(t, name) {
				if slices.Contains(words, word) {
					t.Errorf("%s names %s", name, word)
				}
			}
		}
	}
}

// tokensOf returns the identifiers and literals of a Go file.
func tokensOf(t *testing.T, name string) []string {
	src, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(name, -1, len(src)), src, nil, 0)
	var words []string
	for {
		_, kind, word := s.Scan()
		if kind == token.EOF {
			return words
		}
		words = append(words, word)
	}
}
