package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
)

// tokensPerPage is what a page of a PDF costs Claude, which reads it as both text and an image. Other models take less.
const tokensPerPage = 2400

// minEmbeddedFile is the size in base64 from which a file in an opaque block is worth finding.
const minEmbeddedFile = 16 << 10

// A counter is [export.count] or [export.estimate].
type counter func(*stored.Turn) int

// count counts the tokens of a turn for a budget.
func (x *export) count(t *stored.Turn) int {
	if x.CountTokens == nil {
		return x.estimate(t)
	}
	whole, err := x.detach(t)
	x.countErr = cmp.Or(x.countErr, err)
	return x.CountTokens(whole)
}

// estimate is the default count.
func (x *export) estimate(t *stored.Turn) int {
	tokens := estimateStored(t.Blocks, x.documentTokens)
	for i := range t.Blocks {
		b := &t.Blocks[i]
		if b.Kind == canonical.KindOpaque && len(b.Wire.Form)+len(b.Wire.Item) >= minEmbeddedFile {
			tokens -= x.overcharge(parseTemplate(b.Wire.Form).Get()) + x.overcharge(parseTemplate(b.Wire.Item).Get())
		}
	}
	return tokens
}

// overcharge returns how many tokens too many the files in a value have when they are counted as text.
// A provider's own tools return such files, as when they draw an image or fetch a PDF.
func (x *export) overcharge(v *jsonx.Value) (tokens int) {
	for _, inner := range slices.Concat(v.Members(), v.Items()) {
		tokens += x.overcharge(inner)
	}
	data := v.Str()
	if len(data) < minEmbeddedFile || !media.IsBareBase64(data) {
		return tokens
	}
	info, _ := media.Inspect("", data) // it has the type even of a damaged file
	file := canonical.Block{Media: &canonical.Media{Type: info.Type, Data: data}}
	return len(data)/bytesPerToken - estimateBlock(&file, 0, x.documentTokens)
}

// documentTokens charges a PDF by its pages, if they can be counted. It reads each once.
func (x *export) documentTokens(m *canonical.Media) int {
	if class := media.Class(m); class == "audio" || class == "video" {
		return tokensBySize(m)
	}
	key := cmp.Or(m.Hash, m.Data, m.URL)
	pages, known := x.pages[key]
	if !known {
		attachments := lender{read: x.read}
		_, info, _ := media.Identify(*m, nil, attachments.lend) // the pipeline reports what is wrong with it
		x.countErr = cmp.Or(x.countErr, attachments.err)
		pages = info.Pages
		if x.pages == nil {
			x.pages = map[string]int{}
		}
		x.pages[key] = pages
	}
	if pages == 0 {
		return tokensBySize(m)
	}
	return pages * x.pageTokens()
}

// pageTokens returns what the model charges for a page. If none is named, it goes by the format's vendor.
func (x *export) pageTokens() int {
	traits := models.Lookup(x.req.Model).Media
	if format := formats.Find(x.req.how.Format); format != nil && x.req.Model == "" {
		traits = models.MediaOfLine(format.Media.Vendor)
	}
	return cmp.Or(traits.PageTokens, tokensPerPage)
}

// selectedTokens counts all that the export sends.
func (x *export) selectedTokens(count counter) int {
	tokens := x.fixedTokens(count)
	for i := len(x.branch.front); i < len(x.selected); i++ {
		tokens += count(&x.selected[i])
	}
	return tokens
}

// fixedTokens counts what is sent whatever the window: the system prompt, the tools and any summary.
func (x *export) fixedTokens(count counter) int {
	tokens := x.setupTokens(x.req.sent(), count)
	if summary := x.branch.summary(); summary != nil {
		tokens += count(summary)
	}
	return tokens
}

// setupTokens counts the system prompt and the tools.
func (x *export) setupTokens(setup *canonical.Setup, count counter) int {
	tokens := 0
	for i := range x.branch.front {
		if t := &x.branch.front[i]; !t.Summary && setup.System == "" {
			tokens += count(t)
		}
	}
	for _, text := range []string{setup.System, toolsText(setup.Tools)} {
		if text != "" {
			turn := stored.Escape(new(canonical.System(text)))
			tokens += count(&turn)
		}
	}
	return tokens
}

// toolsText returns tool definitions as a counter gets them.
func toolsText(tools []canonical.Tool) string {
	parts := make([]string, 0, 8*len(tools))
	for _, tool := range tools {
		parts = append(parts, tool.Name, " ", tool.Description, " ", jsonx.View(tool.Parameters), " ", tool.Wire.Form, "\n")
	}
	return strings.Join(parts, "")
}
