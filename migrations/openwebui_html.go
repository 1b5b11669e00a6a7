package migrations

import (
	"cmp"
	"errors"
	"html"
	"regexp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// Open WebUI writes reasoning, calls and runs of code into an answer's Markdown, as <details> elements.
var (
	openWebUIStartTag  = regexp.MustCompile(`<details\s+type="(?:reasoning|tool_calls|code_interpreter)"(?:\s+[\w-]+="[^"]*")*\s*>`)
	openWebUIAttribute = regexp.MustCompile(`([\w-]+)="([^"]*)"`)
	openWebUICaption   = regexp.MustCompile(`^\s*<summary>[^<]*</summary>`)
	// Older versions escape nothing in a body. An end tag in its quoted lines or its code does not end it.
	openWebUIRawBody = regexp.MustCompile("^(\n(?:>.*\n)+|\n```(?s:.*?)\n```\n)</details>")
	openWebUIQuote   = regexp.MustCompile(`(?m)^> ?`)
)

const openWebUIFence = "```"

// html adds the elements of an answer, and the text between them.
func (r *openWebUIMessage) html(text string) error {
	tags := openWebUIStartTag.FindAllStringIndex(text, -1)
	lastFence := strings.LastIndex(text, openWebUIFence)
	done := 0    // how much of the text is added
	counted := 0 // up to where its fences are counted
	fences := 0
	for i, tag := range tags {
		start, end := tag[0], tag[1]
		if start < done {
			continue
		}
		fences += strings.Count(text[counted:start], openWebUIFence)
		counted = start
		attributes := openWebUIAttributes(text[start:end])
		// A model often opens a fence before it asks for the code interpreter.
		inFence := fences%2 == 1 && lastFence > start && attributes["type"] != "code_interpreter"
		if inFence || strings.HasSuffix(text[:start], "`") {
			continue
		}
		next := len(text)
		if i+1 < len(tags) {
			next = tags[i+1][0]
		}
		r.textBeside(text[done:start])
		body, length := openWebUIBody(text[end:], next-end)
		if err := r.details(attributes, body); err != nil {
			return err
		}
		done = end + length
		counted = done
		fences = 0
	}
	if done == 0 {
		r.Blocks = appendText(r.Blocks, text)
	} else {
		r.textBeside(text[done:])
	}
	return nil
}

// textBeside adds text without the line feeds that set an element apart from it.
func (r *openWebUIMessage) textBeside(text string) {
	r.Blocks = appendText(r.Blocks, strings.Trim(text, "\n"))
}

func openWebUIAttributes(tag string) map[string]string {
	attributes := map[string]string{}
	for _, match := range openWebUIAttribute.FindAllStringSubmatch(tag, -1) {
		attributes[match[1]] = html.UnescapeString(match[2])
	}
	return attributes
}

// openWebUIBody takes the text after a start tag, in which the next one is at nextTag. It returns the element's
// body with no caption, and the length of text that the element takes. One that was cut off takes it all.
func openWebUIBody(text string, nextTag int) (body string, length int) {
	start := len(openWebUICaption.FindString(text[:nextTag]))
	if match := openWebUIRawBody.FindStringSubmatch(text[start:nextTag]); match != nil {
		return strings.TrimSpace(match[1]), start + len(match[0])
	}
	body, after, _ := strings.Cut(text[start:], "</details>")
	return strings.TrimSpace(body), len(text) - len(after)
}

func (r *openWebUIMessage) details(attributes map[string]string, body string) error {
	switch {
	case attributes["type"] == "reasoning":
		if strings.HasPrefix(body, "&gt;") {
			body = html.UnescapeString(body)
		}
		r.add(reasoningBlock(openWebUIQuote.ReplaceAllString(body, ""), ""))
	case attributes["type"] == "code_interpreter":
		language, code := openWebUICode(body)
		r.codeRun(language, code, openWebUIJSON(attributes["output"]))
	case attributes["content"] != "":
		return r.listedCalls(openWebUIJSON(attributes["content"]), openWebUIJSON(attributes["results"]))
	default:
		r.call(attributes, body)
	}
	return nil
}

// openWebUIJSON returns the value of an attribute that holds JSON or plain text, or nil if it is empty.
func openWebUIJSON(attribute string) *jsonx.Value {
	if attribute == "" {
		return nil
	}
	return embeddedJSON(jsonx.Text(attribute))
}

func openWebUICode(body string) (language, code string) {
	inner, isFenced := strings.CutPrefix(body, openWebUIFence)
	if !isFenced {
		return "", body
	}
	language, code, _ = strings.Cut(inner, "\n")
	return language, strings.TrimSuffix(code, "\n"+openWebUIFence)
}

// call reads an element that is one call. Its result is an attribute, or in later versions the body.
func (r *openWebUIMessage) call(attributes map[string]string, body string) {
	id := attributes["id"]
	tool := attributes["name"]
	r.add(canonical.Call(id, tool, arguments(openWebUIJSON(attributes["arguments"]))))
	result := openWebUIJSON(cmp.Or(attributes["result"], html.UnescapeString(body)))
	if result == nil && attributes["done"] != "true" {
		return
	}
	content := appendText(nil, result.Literal())
	content = append(content, r.files(openWebUIJSON(attributes["files"]))...)
	r.add(resultBlock(id, tool, content, false))
}

// listedCalls reads the oldest form, in which one element holds all the calls of a step.
func (r *openWebUIMessage) listedCalls(calls, results *jsonx.Value) error {
	if calls.Kind() != jsonx.Array || results != nil && results.Kind() != jsonx.Array {
		return errors.New("its tool calls or their results are no JSON list")
	}
	for _, call := range calls.Items() {
		function := call.Get("function")
		r.add(canonical.Call(call.Get("id").Str(), function.Get("name").Str(), arguments(function.Get("arguments"))))
	}
	for _, result := range results.Items() {
		r.add(resultBlock(result.Get("tool_call_id").Str(), "", appendText(nil, result.Get("content").Literal()), false))
	}
	return nil
}
