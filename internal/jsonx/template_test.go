package jsonx

import (
	"testing"
)

// fillText fills $text, and no other hole.
func fillText(t *Template) string {
	return string(t.Fill(nil, func(dst []byte, hole Hole) []byte {
		if hole == "text" {
			return AppendQuote(dst, "new")
		}
		return dst
	}))
}

func TestCutThenFill(t *testing.T) {
	v := Must(`{"id":"1","text":"hi","cites":null,"note":"$5"}`)
	v.CutMember("id", "id")
	v.CutMember("cites", "cites")
	v.CutMember("more", "more")
	if got := v.Get("text").Cut("text").Str(); got != "hi" {
		t.Errorf("cut %q", got)
	}
	if got, want := fillText(MustTemplate(v.Template())), `{"text":"new","cites":null,"note":"$5"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFill(t *testing.T) {
	for template, want := range map[string]string{
		`$text`:                              `"new"`,
		`[$text,$id]`:                        `["new",null]`,
		`{"a":$id,"b":$id}`:                  `{}`,
		`{"a":$id,"b":$id,"c":$text}`:        `{"c":"new"}`,
		`{"a":{"b":$id},"c\"":$id,"d":1}`:    `{"a":{},"d":1}`,
		`{ "a" : $id , "b" : $id|"" }`:       `{"b":""}`,
		`{"$$text":"$$text","b":"$$$$text"}`: `{"$text":"$text","b":"$$text"}`,
	} {
		if got := fillText(MustTemplate(template)); got != want {
			t.Errorf("%s: got %s, want %s", template, got, want)
		}
	}
}

func TestBadTemplates(t *testing.T) {
	for _, text := range []string{"", `{"a":"$text"}`, `{"a":"costs $5"}`, `{$text:1}`, `{"a":1},{"b":2}`, `{"a":$text|7}`} {
		if _, err := ParseTemplate(text); err == nil {
			t.Errorf("%s was taken for a template", text)
		}
	}
}

func TestTemplateTellsHolesFromText(t *testing.T) {
	template := MustTemplate(`{"a":$text|"","b":"$$id","c":{"d":$args}}`)
	if !template.Has("text") || !template.Has("args") || template.Has("id") {
		t.Error("Has is wrong")
	}
	if template.Get("a").Hole() != "text" || template.Get("b").Str() != "$id" {
		t.Errorf("got %s", template.Get().Template())
	}
}

func TestEditLeavesTheOriginal(t *testing.T) {
	original := MustTemplate(`{"a":{"b":1},"c":$text}`)
	edited := original.Edit(func(root *Value) { root.Get("a").Delete("b") })
	if got, want := fillText(edited)+fillText(original), `{"a":{},"c":"new"}{"a":{"b":1},"c":"new"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMatches(t *testing.T) {
	usual := MustTemplate(`{"role":"user","content":$content|""}`)
	for json, want := range map[string]bool{
		`{"role":"user","content":"hi"}`:       true,
		`{"role":"user","content":""}`:         true,
		`{"role":"user","content":null}`:       false,
		`{"content":"hi","role":"user"}`:       false,
		`{"role":"user","content":"hi","n":1}`: false,
	} {
		v := Must(json)
		v.Get("content").Cut("content")
		if usual.Matches(v) != want {
			t.Errorf("%s: want %v", json, want)
		}
	}
}
