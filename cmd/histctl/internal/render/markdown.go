package render

import (
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
)

// converter has no parser for raw HTML or link definitions. Both would hide
// text, and prompts are full of <tags> that a reader needs to see.
var converter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
	)),
	goldmark.WithExtensions(
		// The page's policy forbids style attributes.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough, extension.Linkify, extension.TaskList,
	),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(links{}, 0))),
)

func markdown(text string) (template.HTML, error) {
	var b strings.Builder
	if tooCostly(text) {
		b.WriteString("<pre>" + template.HTMLEscapeString(text) + "</pre>")
	} else if err := converter.Convert([]byte(text), &b); err != nil {
		return "", err
	}
	return template.HTML(b.String()), nil //nolint:gosec // the converter escapes all text
}

// tooCostly spots text on which Markdown takes quadratic time or space: long
// runs of unclosed markup, and tables that pad many rows to many columns.
func tooCostly(text string) bool {
	const maxBytes, maxMarksInParagraph, maxCells = 128 << 10, 4000, 200_000
	if len(text) > maxBytes {
		return true
	}
	lines := strings.Count(text, "\n")
	marks := 0 // in the current paragraph
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			marks = 0
		}
		for _, mark := range []string{"[", ">", "*", "_", "- ", "+ ", ". ", ") "} {
			marks += strings.Count(line, mark)
		}
		if marks > maxMarksInParagraph || strings.Count(line, "|")*lines > maxCells {
			return true
		}
	}
	return false
}

// links draws every node that has an address.
type links struct{}

func (links) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, drawLink)
	r.Register(ast.KindAutoLink, drawAutoLink)
	r.Register(ast.KindImage, drawImage)
}

func drawLink(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	return anchor(w, n.(*ast.Link).Destination, entering)
}

func drawAutoLink(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	link := n.(*ast.AutoLink)
	address := string(link.URL(source))
	label := template.HTMLEscapeString(string(link.Label(source)))
	if link.AutoLinkType == ast.AutoLinkEmail {
		address = "mailto:" + address
	}
	if safeLink(address) {
		label = openAnchor(address) + label + "</a>"
	}
	return emit(w, label)
}

// drawImage shows an image that the text itself holds, and links to any other.
func drawImage(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	address := n.(*ast.Image).Destination
	src := imageFromURL(string(address))
	switch {
	case src != "" && entering:
		return emit(w, `<img alt="" src="`+template.HTMLEscapeString(string(src))+`"><span class="aside">`)
	case src != "":
		return emit(w, "</span>")
	case entering:
		_, _ = anchor(w, address, true) // An error comes back from the next write.
		return emit(w, "[image] ")
	}
	return anchor(w, address, false)
}

// anchor opens or closes a link. An address that is unsafe to follow is shown as text.
func anchor(w util.BufWriter, destination []byte, entering bool) (ast.WalkStatus, error) {
	address := string(util.URLEscape(destination, true))
	switch safe := safeLink(address); {
	case safe && entering:
		return emit(w, openAnchor(address))
	case safe:
		return emit(w, "</a>")
	case entering:
		return ast.WalkContinue, nil
	}
	return emit(w, ` <span class="aside">(`+template.HTMLEscapeString(words.Clip(string(destination), 300))+")</span>")
}

func openAnchor(address string) string {
	return `<a rel="noopener noreferrer" href="` + template.HTMLEscapeString(address) + `">`
}

func emit(w util.BufWriter, markup string) (ast.WalkStatus, error) {
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}

// safeLink accepts only web and mail addresses. A relative one would name a local file on a page opened from disk.
func safeLink(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	if u.Scheme == "http" || u.Scheme == "https" {
		return u.Host != ""
	}
	return u.Scheme == "mailto"
}
